"""A linker's scores, from 0 to 1: on labelled pairs, and on finding each name's terms."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.scoring import measures, rounded
from linkers.judging import judge_names, relate
from linkers.matching import Ranking, link
from linkers.model import LinkModel
from linkers.pairs import Links, Pair, with_random_negatives
from linkers.wording import Item

RANKS_SCORED = 100
PUBLISHED_THRESHOLD = 0.5

PairScorer = Callable[[Sequence[tuple[str, str]]], NDArray[np.float64]]


class Question(NamedTuple):
    view: str
    left: Item
    truth: set[int]


def score(model: LinkModel, tested: Links, everything: Links) -> dict[str, Any]:
    """`everything` holds the tested pairs and any others, and gives the right names to choose from."""
    if tested.purpose == "merging" and not all(pair.is_link for pair in tested.pairs):
        return score_pairs(partial(judge_names, model), model.manifest.sure, tested.pairs)
    asked: list[tuple[Question, Ranking]] = []
    for rights, own in questions(model, tested, everything):
        asked += zip(own, link(model, [question.left for question in own], rights, RANKS_SCORED), strict=True)
    answers = [{match.right for match in ranking.answer(model.manifest)} for _, ranking in asked]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for (question, _), answer in zip(asked, answers, strict=True):
        tallies[question.view].update(
            right=len(answer & question.truth), given=len(answer), support=len(question.truth)
        )
    ranks = [
        next((place for place, match in enumerate(ranking.matches, 1) if match.right in question.truth), np.inf)
        for question, ranking in asked
        if question.truth
    ] or [np.inf]
    drawn = with_random_negatives(tested, everything, random.Random(0))
    return _summary(tallies) | {
        "accuracy": round(fmean(answer == q.truth for (q, _), answer in zip(asked, answers, strict=True)), 4),
        "mrr": round(fmean(1 / rank for rank in ranks), 4),
        **{f"hit_at_{top}": round(fmean(rank <= top for rank in ranks), 4) for top in (1, 10)},
        "names": len(asked),
        "pairs": score_pairs(partial(relate, model), PUBLISHED_THRESHOLD, drawn),
    }


def score_pairs(scorer: PairScorer, threshold: float, pairs: Sequence[Pair]) -> dict[str, Any]:
    pairs = [pair for pair in pairs if pair.right]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for pair, is_given in zip(pairs, (scorer([pair[:2] for pair in pairs]) >= threshold).tolist(), strict=True):
        tallies[pair.label].update(right=int(is_given and pair.is_link), given=int(is_given), support=int(pair.is_link))
    return _summary(tallies) | {"pair_count": len(pairs)}


def questions(model: LinkModel, tested: Links, everything: Links) -> Iterator[tuple[list[Item], list[Question]]]:
    """For each view: its right names, of which those that read alike count once, and what is asked of them."""
    views = everything.views()
    for view, truth in tested.truth().items():
        rights: dict[str, Item] = {}
        for name, description in (model.known.terms.get(view, {}) | views[view]).items():
            text = model.wording(name).text
            rights[text] = max(rights.get(text, Item(name)), Item(name, description), key=lambda i: len(i.description))
        places = {text: place for place, text in enumerate(rights)}
        asked = [
            Question(view, Item(left), {places[model.wording(n).text] for n in names}) for left, names in truth.items()
        ]
        if rights:
            yield list(rights.values()), asked


def _summary(tallies: dict[str, Counter[str]]) -> dict[str, Any]:
    def scores(tally: Counter[str]) -> dict[str, float]:
        return rounded(measures(tally["right"], tally["given"], tally["support"]))

    by_label = {label: scores(tallies[label]) for label in sorted(tallies) if label}
    return scores(sum(tallies.values(), Counter())) | {"by_label": by_label}
