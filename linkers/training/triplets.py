"""What a training step sees: a name, a name that it goes with, and a hard one that it does not."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from extractors.decoding import Floats
from linkers.lexicon import Lexicon
from linkers.model import Embed, highest
from linkers.pairs import Links, things

MINED = 8
BLOCK = 512
LONGEST_WORD = 6
RIVAL_SHARE = 0.6
SLIP_SHARE = 0.15

Mined = dict[str, list[str]]
"""The hard negatives of each name, under its view and itself."""


class Triplet(NamedTuple):
    anchor: str
    positive: str
    negative: str


class Sampler:
    def __init__(self, links: Links) -> None:
        """Its names are wordings' texts."""
        self.links, self.is_merging = links, links.purpose == "merging"
        self._views = {view: list(names) for view, names in links.views().items()}
        self._things = things(links.pairs)
        self.partners: dict[str, set[str]] = defaultdict(set)
        self._rivals: dict[str, list[str]] = defaultdict(list)
        self._homes: dict[str, list[str]] = defaultdict(list)
        for left, right, is_link, *_ in links.pairs:
            if right and is_link:
                self.partners[left].add(right)
                self.partners[right].add(left)
            elif right:
                self._rivals[left].append(right)
                self._rivals[right].append(left)
        if self.is_merging:
            for name, wordings in self._things.items():
                for text in wordings:
                    self.partners[text].update(wordings)
                    self._homes[text].append(name)
        self._anchors = [
            (links.view(p), p.left, p.right) for p in links.pairs if p.is_link and p.right and p.left != p.right
        ]
        self.names = sorted({*self.partners, *self._rivals, *(name for view in self._views.values() for name in view)})
        self._words = [name for name in self.names if 1 < len(name) <= 4] or self.names

    def mine(self, embed: Embed | None) -> Mined:
        """The nearest wrong names: by the model so far, or with none, by spelling."""
        mined = {}
        for view, rights in self._views.items():
            lefts = list(dict.fromkeys(left for own, left, _ in self._anchors if own == view))
            for left, likeness in zip(lefts, _likeness(lefts, rights, embed), strict=True):
                near = [rights[place] for place in highest(likeness, MINED + len(self.partners[left]) + 1)]
                if self.is_merging:
                    # An alias list is never complete: what stands above a name's own term may well be the same thing.
                    near = near[next((n for n, name in enumerate(near) if name in self.partners[left]), 0) :]
                mined[f"{view} {left}"] = [name for name in near if not self.go_together(left, name)][:MINED]
        return mined

    def go_together(self, one: str, other: str) -> bool:
        partners = self.partners.get(one, set())
        return (
            one == other
            or other in partners
            or (self.is_merging and not partners.isdisjoint(self.partners.get(other, ())))
        )

    def labelled(self, mined: Mined, chance: random.Random) -> list[Triplet]:
        """One for each link, and one for each near miss of which no name has a link."""
        triplets = []
        for view, left, right in self._anchors:
            negative = self._rival(left, chance) if chance.random() < RIVAL_SHARE else None
            negative = negative or self._any_wording(
                chance.choice(mined[f"{view} {left}"] or self._views[view]), chance
            )
            if self.is_merging:
                right = chance.choice([text for text in self._things[right] if text != left])
            if not self.go_together(left, negative):
                triplets.append(Triplet(left, right, negative))
        alone = (name for name in self._rivals if name not in self.partners)
        return triplets + [Triplet(name, name, chance.choice(self._rivals[name])) for name in alone]

    def rewritten(self, labelled: Sequence[Triplet], chance: random.Random) -> list[Triplet]:
        """As many again: with a known word swapped inside a name, or with the same word put beside all three."""
        triplets = []
        for triplet in labelled:
            anchor, positive, negative = self._swapped(triplet, chance) or self._joined(triplet, chance)
            if chance.random() < SLIP_SHARE:
                negative = self.slipped(chance.choice((anchor, positive)), chance)
            if negative != positive and not self.go_together(anchor, negative):
                triplets.append(Triplet(anchor, positive, negative))
        return triplets

    def spliced(self, chance: random.Random) -> str:
        """A name that a teacher can give a vector: the start of one and the end of another that is like it."""
        _, left, right = chance.choice(self._anchors)
        start, end = chance.sample([chance.choice((left, right)), chance.choice(self.names)], 2)
        return (start[: chance.randint(1, len(start))] + end[chance.randrange(len(end)) :]).strip() or left

    def _any_wording(self, name: str, chance: random.Random) -> str:
        homes = self._homes.get(name)
        return chance.choice(self._things[chance.choice(homes)]) if homes else name

    def _rival(self, name: str, chance: random.Random) -> str | None:
        rivals = [
            rival for home in dict.fromkeys([name, *self._homes.get(name, ())]) for rival in self._rivals.get(home, ())
        ]
        return self._any_wording(chance.choice(rivals), chance) if rivals else None

    def _swapped(self, triplet: Triplet, chance: random.Random) -> Triplet | None:
        name, spans, start = triplet.anchor, [], 0
        while start < len(name):
            ends = range(min(len(name) - (start == 0), start + LONGEST_WORD), start + 1, -1)
            end = next((end for end in ends if name[start:end] in self._homes or name[start:end] in self._rivals), 0)
            spans += [(start, end)] * bool(end)
            start = end or start + 1
        if not spans or chance.random() < 0.25:
            return None

        def swap(replace: Callable[[str], str]) -> str:
            start, end = chance.choice(spans)
            return name[:start] + replace(name[start:end]) + name[end:]

        positive = swap(lambda word: self._any_wording(word, chance))
        negative = swap(lambda word: self._rival(word, chance) or chance.choice(self._words))
        if positive == name or chance.random() < 0.25:
            return (
                Triplet(name, triplet.positive, negative)
                if positive == name
                else Triplet(positive, triplet.positive, negative)
            )
        return Triplet(name, positive, negative)

    def _joined(self, triplet: Triplet, chance: random.Random) -> Triplet:
        word, gap = chance.choice(self._words), " " * (" " in triplet.anchor)
        form = f"{{0}}{gap}{{1}}" if chance.random() < 0.7 else f"{{1}}{gap}{{0}}"
        return Triplet(*(form.format(word, text) for text in triplet))

    def slipped(self, name: str, chance: random.Random) -> str:
        """With a word more or less, or part of another: an unknown difference must not pass for a synonym."""
        word, at = chance.choice(self._words), chance.randrange(len(name))
        if len(name) > 4 and chance.random() < 0.3:
            return chance.choice((name[2:], name[3:], name[:-2], name[:at] + name[at + 2 :])).strip() or word
        if chance.random() < 0.5:
            return chance.choice((word + name, name + word, name[:at] + word + name[at:]))
        size = chance.choice((1, 2))
        return name[:at] + word[:size] + name[at + size :]


def _likeness(lefts: Sequence[str], rights: Sequence[str], embed: Embed | None) -> Iterator[Floats]:
    if not lefts:
        return
    if embed:
        rows, columns = embed(lefts), embed(rights).T
    else:
        lexicon = Lexicon(rights)
        rows, columns = lexicon.vectors(lefts), lexicon.rows.T.tocsr()
    for at in range(0, len(lefts), BLOCK):
        block = rows[at : at + BLOCK] @ columns
        yield from block if isinstance(block, np.ndarray) else block.toarray()
