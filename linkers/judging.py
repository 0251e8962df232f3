"""How likely two names are to be one thing. A score depends on the two names and the model alone."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from extractors.decoding import Floats
from linkers.guards import Opposites, contradicts
from linkers.model import LinkModel, cosines, logistic
from linkers.wording import LONGEST_MERGED, Wording, is_in_words

WordingPair = tuple[Wording, Wording]
MOST_EDITS = 8.0


def judge(
    model: LinkModel, pairs: Sequence[WordingPair], near: Floats, opposites: Opposites = ()
) -> NDArray[np.float64]:
    """`near` holds the pairs' cosines. A pair that a guard keeps apart scores 0."""
    manifest, scores = model.manifest, np.zeros(len(pairs))
    if not manifest.judging:
        return np.clip(near, 0, 1).astype(np.float64).round(3)
    is_known = [are_one(model, *pair) for pair in pairs]
    scores[is_known] = 1.0
    if places := to_weigh(model, pairs, np.where(is_known, -2, near), opposites):
        chosen = [pairs[place] for place in places]
        found = logistic(manifest.judging, evidence(model, chosen, near[places]))
        # What the model makes of a script or a length that it never learned is a hint for a reviewer, and no more.
        is_foreign = [
            any(is_in_words(w.text) != manifest.reads_words or len(w.text) > LONGEST_MERGED for w in pair)
            for pair in chosen
        ]
        found = np.minimum(found, np.where(is_foreign, manifest.sure - 0.001, 0.999))
        scores[places] = np.where([one.text == other.text for one, other in chosen], 1.0, found)
    return scores.round(3)


def to_weigh(model: LinkModel, pairs: Sequence[WordingPair], near: Floats, opposites: Opposites = ()) -> list[int]:
    """The places of the pairs that are near enough, and that no guard keeps apart."""
    places: list[int] = np.flatnonzero(near >= model.manifest.nearness).tolist()
    return [place for place in places if not kept_apart(*pairs[place], opposites)]


def judge_names(model: LinkModel, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
    return judge(model, *worded(model, pairs))


def worded(model: LinkModel, pairs: Sequence[tuple[str, str]]) -> tuple[list[WordingPair], Floats]:
    """With their cosines."""
    wordings = [(model.wording(one), model.wording(other)) for one, other in pairs]
    vectors = model.vectors([wording.text for pair in wordings for wording in pair])
    return wordings, cosines(vectors[::2], vectors[1::2])


def are_one(model: LinkModel, one: Wording, other: Wording) -> bool:
    """They read alike, or the model was taught them as aliases."""
    thing = model.thing_of(one.text)
    return one == other or (thing is not None and thing == model.thing_of(other.text))


def kept_apart(one: Wording, other: Wording, opposites: Opposites = ()) -> bool:
    return (
        one.key != other.key
        or bool(one.letters - other.letters and other.letters - one.letters)
        or contradicts(one.text.upper(), other.text.upper(), opposites)
    )


def evidence(model: LinkModel, pairs: Sequence[WordingPair], near: Floats) -> dict[str, Floats]:
    texts, weights = [(one.text, other.text) for one, other in pairs], model.known.edits
    edits = [sum(map(weights.get, model.clues(pair), repeat(0.0))) for pair in texts]
    return {"distance": _distance(near), "edits": np.clip(edits, -MOST_EDITS, MOST_EDITS)}


def relate(model: LinkModel, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
    """How likely each pair is to be a link, not two names drawn at random: the published method's question."""
    features, weights = relating_evidence(model, pairs), model.manifest.relating
    return logistic(weights, features) if weights else features["cosine"].astype(np.float64)


def relating_evidence(model: LinkModel, pairs: Sequence[tuple[str, str]]) -> dict[str, Floats]:
    wordings, near = worded(model, pairs)
    spelling = np.array([Indel.normalized_similarity(one.text, other.text) for one, other in wordings])
    return {"cosine": near, "distance": _distance(near), "spelling": spelling}


def _distance(near: Floats) -> Floats:
    distance: Floats = np.log(1.01 - np.minimum(near, 1))
    return distance
