"""Setting a trained linker's weights and thresholds on the dev part."""

import random
from itertools import product

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from graph.errors import CollapseError
from linkers.judging import evidence, judge, relating_evidence, to_weigh, worded
from linkers.matching import Ranking, fit_logistic, learn_weights, rank
from linkers.model import LinkModel, all_cosines, highest
from linkers.pairs import Links, Pair, with_random_negatives
from linkers.ranking import UNTRAINED, Ranker
from linkers.scoring import Question, questions
from linkers.wording import Item

PRECISION = 0.985
"""Of automatic merges on the dev part, counting one false merge more than it shows."""
DOUBTFUL = 0.15
NEARNESS = (0.5, 0.9)
MISSED_SHARE = 0.05
"""Of the dev part's links, those that may lie too far apart to be weighed."""
STRANGERS, MOST_STRANGERS = 6, 4000
STEPS = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 2.0]
FLOORS = [0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
BY_MEANING = UNTRAINED | {"cosine": 6.0, "known_cosine": 6.0, "spelling": 2.0, "description": 2.0}


def calibrate(model: LinkModel, dev: Links, everything: Links) -> None:
    """Changes the model's manifest. Its known links must not hold the dev part yet."""
    if model.manifest.is_cosine:
        model.manifest.several = model.manifest.least
        return
    pairs = [pair for pair in dev.pairs if pair.right]
    is_short = dev.purpose != "merging" or 3 * sum(not pair.is_link for pair in pairs) < len(pairs)
    near_misses = _calibrate_ranking(model, dev, everything) if is_short else []
    if dev.purpose != "merging":
        drawn = with_random_negatives(dev, everything, random.Random(0))
        model.manifest.relating = fit_logistic(relating_evidence(model, [pair[:2] for pair in drawn]), _truth(drawn))
    if dev.purpose != "mapping":
        _calibrate_judging(model, pairs + near_misses)


def _truth(pairs: list[Pair]) -> NDArray[np.bool_]:
    if len({pair.is_link for pair in pairs}) < 2:
        raise CollapseError("The dev part needs names that match and names that do not. Give more pairs, or --dev.")
    return np.array([pair.is_link for pair in pairs])


def _calibrate_judging(model: LinkModel, pairs: list[Pair]) -> None:
    manifest, truth = model.manifest, _truth(pairs)
    # A workspace sets every name against every other, so the nearest strangers are weighed too.
    wordings, near = worded(model, [*(pair[:2] for pair in pairs), *_strangers(model, pairs)])
    answers, given = np.pad(truth, (0, len(near) - len(truth))), len(truth)
    manifest.nearness = round(float(np.clip(np.quantile(near[answers], MISSED_SHARE), *NEARNESS)), 2)
    manifest.sure, manifest.doubtful, places = 1.0, DOUBTFUL, to_weigh(model, wordings, near)
    if len(set(answers[places])) < 2:
        # The guards and the distance leave nothing to learn from, so the cosine orders the review queue.
        manifest.judging = {"bias": -5.0, "distance": -2.5}
        return
    manifest.judging = fit_logistic(evidence(model, [wordings[n] for n in places], near[places]), answers[places])
    manifest.sure = _sure(judge(model, wordings[:given], near[:given]), truth)


def _strangers(model: LinkModel, pairs: list[Pair]) -> list[tuple[str, str]]:
    """Near names of one type that no chain of the pairs ties together."""
    ties = nx.Graph(pair[:2] for pair in pairs)
    groups = {name: number for number, names in enumerate(nx.connected_components(ties)) for name in names}
    found = set()
    for label in {pair.label for pair in pairs}:
        names = sorted({name for pair in pairs if pair.label == label for name in pair[:2]})[:MOST_STRANGERS]
        vectors = model.vectors([model.wording(name).text for name in names])
        for name, near in zip(names, all_cosines(vectors, vectors), strict=True):
            others = (names[place] for place in highest(near, STRANGERS).tolist())
            found |= {(min(name, other), max(name, other)) for other in others if groups[other] != groups[name]}
    return sorted(found)


def _sure(scores: NDArray[np.float64], truth: NDArray[np.bool_]) -> float:
    """With too few pairs to vouch for any threshold, nothing merges without review."""
    for threshold in np.unique(scores[scores >= 0.5]).tolist():
        merged = truth[scores >= threshold]
        if merged.sum() / (len(merged) + 1) >= PRECISION:
            return float(threshold)
    return 1.0


def _calibrate_ranking(model: LinkModel, dev: Links, everything: Links) -> list[Pair]:
    """Gives each dev name with the wrong term that is nearest to it."""
    manifest = model.manifest
    views = [(Ranker(model, rights, model.known.links), own) for rights, own in questions(model, dev, everything)]
    examples, near_misses = [], []
    for ranker, own in views:
        for question, shortlist in zip(own, ranker.shortlists(_lefts(own), BY_MEANING, as_new=True), strict=True):
            examples.append((shortlist, question.truth))
            wrong = (ranker.rights[right].name for right in shortlist.rights.tolist() if right not in question.truth)
            if other := next((name for name in wrong if name != question.left.name), None):
                near_misses.append(Pair(question.left.name, other, False))
    if manifest.purpose == "merging":
        return near_misses
    manifest.ranking = learn_weights(examples)
    asked: list[tuple[Question, Ranking]] = []
    for ranker, own in views:
        asked += zip(own, rank(ranker, _lefts(own), manifest.ranking, 10), strict=True)

    def merit(**thresholds: float) -> float:
        """Exact answers; or for mapping, where a name has many links, the F1 of the links."""
        tried = manifest.model_copy(update=thresholds)
        both = [({match.right for match in ranking.answer(tried)}, question.truth) for question, ranking in asked]
        if manifest.purpose == "mapping":
            return sum(len(given & truth) for given, truth in both) / sum(len(a) + len(b) for a, b in both)
        return sum(given == truth for given, truth in both)

    # Of equally good thresholds the highest is taken, since a wrong link is worse than none.
    choices = product(STEPS, STEPS if manifest.purpose == "normalising" else STEPS[-1:])
    _, manifest.several, manifest.part = max((merit(least=0, several=a, part=b), a, b) for a, b in choices)
    manifest.least = max((merit(least=floor), floor) for floor in FLOORS if floor <= manifest.several)[1]
    return near_misses


def _lefts(own: list[Question]) -> list[Item]:
    return [question.left for question in own]
