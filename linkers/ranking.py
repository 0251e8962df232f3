"""For each left name, the right names that fit it best: by the model, by spelling and by the links already known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from extractors.decoding import Floats, Ints
from linkers.lexicon import Lexicon, prose_grams, shared_parts
from linkers.model import LinkModel, all_cosines, highest, logistic
from linkers.model_folder import Weights
from linkers.wording import Item

UNTRAINED: Weights = {
    "bias": -4.0,
    "cosine": 1.0,
    "spelling": 5.0,
    "description": 6.0,
    "known_spelling": 1.0,
    "votes": 1.0,
    "spelling_votes": 3.0,
    "neighbours": 3.0,
}
"""Where no links say how to weigh the evidence."""
SHORTLIST = 40
NEAREST = 3
"""So many are listed for their meaning alone, however they are spelt."""
BLOCK_CELLS = 1_000_000
SHARPNESS = {"cosine": 20.0, "spelling": 10.0}
PARTS_SHOWN = 4


class Shortlist(NamedTuple):
    """One left name's likeliest right names, best first."""

    rights: Ints
    scores: NDArray[np.float64]
    features: dict[str, Floats]
    likeness: Floats
    """To each known left name."""


class Ranker:
    def __init__(self, model: LinkModel, rights: Sequence[Item], known: Iterable[tuple[str, str]] = ()) -> None:
        """Known links that lead to none of these right names are left out."""
        self.model, self.rights = model, rights
        texts = [self._text(item.name) for item in rights]
        places = defaultdict(list)
        for place, text in enumerate(texts):
            places[text].append(place)
        self._linked: dict[str, set[int]] = defaultdict(set)
        self._written: dict[str, str] = {}
        for left, right in sorted(known):
            if found := places.get(self._text(right)):
                self._linked[self._text(left)].update(found)
                self._written.setdefault(self._text(left), left)
        self._lefts = {text: place for place, text in enumerate(self._linked)}
        self._names = list(self._written.values())
        ends = sorted((right, self._lefts[left]) for left, linked in self._linked.items() for right in linked)
        self._ends: Ints = np.array(ends, dtype=np.int64).reshape(-1, 2).T
        self._links = csr_array((np.ones(len(ends), np.float32), self._ends), shape=(len(rights), len(self._lefts)))

        self._vectors = model.vectors([*texts, *self._lefts]).astype(np.float32)
        self._spelling = Lexicon([*(item.name for item in rights), *self._names])
        self._prose = Lexicon([f"{item.name} {item.description}" for item in rights], prose_grams)
        self._columns = self._spelling.rows.T.tocsr(), self._prose.rows.T.tocsr()

    def known_for(self, name: str) -> set[int]:
        return self._linked.get(self._text(name), set())

    def aliases_of(self, right: int) -> list[str]:
        start, end = self._links.indptr[right : right + 2]
        return [self._names[left] for left in self._links.indices[start:end]]

    def shortlists(
        self, lefts: Sequence[Item], weights: Weights, size: int = SHORTLIST, *, as_new: bool = False
    ) -> Iterator[Shortlist]:
        """`as_new` hides each name's own links, to learn weights from them."""
        vectors = self.model.vectors([self._text(item.name) for item in lefts])
        step = max(1, BLOCK_CELLS // len(self._vectors))
        for at in range(0, len(lefts), step):
            block = lefts[at : at + step]
            near = all_cosines(vectors[at : at + step], self._vectors)
            features, likeness = self._features(block, near, as_new)
            merit = sum((weights.get(n, 0) + weights.get(f"{n}_gap", 0)) * values for n, values in features.items())
            best = {name: values.max(axis=1) for name, values in features.items()}
            meaning = features.get("known_cosine", features["cosine"])
            for row, merits in enumerate(np.asarray(merit)):
                rights = np.union1d(highest(merits, size), highest(meaning[row], NEAREST))
                rights = rights[np.argsort(-merits[rights], kind="stable")]
                own = {name: values[row, rights] for name, values in features.items()}
                own |= {f"{name}_gap": values - best[name][row] for name, values in own.items()}
                is_cosine = self.model.manifest.is_cosine
                scores = np.clip(own["cosine"], 0, 1).astype(np.float64) if is_cosine else logistic(weights, own)
                yield Shortlist(rights, scores, own, likeness[row])

    def reason(self, left: Item, shortlist: Shortlist, place: int) -> str:
        """The strongest evidence for one entry, in words."""
        right, reasons = int(shortlist.rights[place]), []
        own = {name: float(values[place]) for name, values in shortlist.features.items()}
        if parts := shared_parts(left.name, self.rights[right].name):
            reasons.append(f"both names have {_some(parts)}")
        elif parts := shared_parts(" ".join(left[:2]), " ".join(self.rights[right][:2])):
            reasons.append(f"both descriptions have {_some(parts)}")
        if own.get("neighbours"):
            partners = [name for name in left.neighbours if right in self.known_for(name)]
            reasons.append(f"it works with {_some(partners)}, which map{'s' * (len(partners) == 1)} there")
        if own.get("votes", 0) + own.get("spelling_votes", 0) > 0.2:
            start, end = self._links.indptr[right : right + 2]
            like = max(self._links.indices[start:end], key=shortlist.likeness.__getitem__)
            reasons.append(f"it is like {self._names[like]}, which maps there")
        return "; ".join(reasons) or "the model finds the names near in meaning"

    def _text(self, name: str) -> str:
        return self.model.wording(name).text

    def _features(self, block: Sequence[Item], near: Floats, as_new: bool) -> tuple[dict[str, Floats], Floats]:
        """Each has a row for each left name and a column for each right one. Also their likeness to the known ones."""
        count = len(self.rights)
        spelt = (self._spelling.vectors([item.name for item in block]) @ self._columns[0]).toarray()
        prose = self._prose.vectors([f"{item.name} {item.description}" for item in block]) @ self._columns[1]
        features = {"cosine": near[:, :count], "spelling": spelt[:, :count], "description": prose.toarray()}
        likeness = {"cosine": near[:, count:], "spelling": spelt[:, count:]}
        if not self._lefts:
            return features, likeness["cosine"]

        usage = np.tile(np.diff(self._links.indptr).astype(np.float32), (len(block), 1))
        neighbours = np.zeros_like(usage)
        for row, item in enumerate(block):
            if as_new and (own := self._lefts.get(self._text(item.name))) is not None:
                likeness["cosine"][row, own] = likeness["spelling"][row, own] = -1
                usage[row, list(self.known_for(item.name))] -= 1
            partners = [linked for name in item.neighbours if name != item.name and (linked := self.known_for(name))]
            for linked in partners:
                neighbours[row, list(linked)] += 1 / len(partners)
        features |= {"usage": np.log1p(usage), "neighbours": neighbours}
        used, starts = np.unique(self._ends[0], return_index=True)
        for (name, values), votes in zip(likeness.items(), ("votes", "spelling_votes"), strict=True):
            best = features[name].copy()
            best[:, used] = np.maximum(best[:, used], np.maximum.reduceat(values[:, self._ends[1]], starts, axis=1))
            shares = np.exp(SHARPNESS[name] * (values - 1))
            shares *= np.maximum(values, 0) / shares.sum(axis=1, keepdims=True)
            features |= {f"known_{name}": best, votes: (self._links @ shares.T).T}
        return features, likeness["cosine"] + likeness["spelling"]


def _some(parts: Sequence[str]) -> str:
    return ", ".join(sorted(parts, key=len, reverse=True)[:PARTS_SHOWN])
