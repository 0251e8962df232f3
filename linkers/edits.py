"""Lexical evidence for a merge: what two names have that the other lacks, as clues for a linear model.

A network finds unlike names near now and then, and a workspace has millions of pairs. These clues hold it in check.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from rapidfuzz.distance import Indel

from linkers.wording import is_in_words

LONGEST_ALIAS = 8
MOST_CROSSED = 30
REMEMBERED = 32_768

ThingOf = Callable[[str], str | None]


class Clues:
    def __init__(self, thing_of: ThingOf) -> None:
        self._thing_of = thing_of
        self._words = lru_cache(REMEMBERED)(self._known_words)

    def __call__(self, pair: tuple[str, str]) -> list[str]:
        """The same for either order of the two."""
        name, other = sorted(pair)
        name, swaps, lacking = self._in_the_words_of(other, name)
        units = [text.split() if is_in_words(name + other) else text for text in (name, other)]
        owns, moved = _unmatched(*units)
        fewer, more = sorted(map(len, owns))
        kind, shared = "S" if fewer else "L", min(map(len, units)) - fewer
        found = [f"n{min(fewer, 5)},{min(more, 6)}", f"m{min(moved, 3)}{kind}", f"k{swaps}", f"s{min(shared, 5)}"]
        found += [kind] * (fewer + more) + [f"w{min(lacking[0], 2)}{min(lacking[1], 3)}"]
        stretches: list[list[str]] = [[], []]
        for side, own, texts in zip(units, owns, stretches, strict=True):
            for start, end in _runs(own):
                texts.append("".join(side[start:end]))
                found += [f"{kind}r{texts[-1]}", f"{kind}p{start == 0:d}{end == len(side):d}{min(end - start, 4)}"]
                found += ["l" + "".join(side[max(start - 1, 0) : end]), "e" + "".join(side[start : end + 1])]
                found += [f"b{side[place]}{side[place + 1]}" for place in range(start, end - 1)]
            found += [mark + side[place] for place in own for mark in ("c", kind)]
        if fewer * more <= MOST_CROSSED:
            pairs = product(*([side[place] for place in own] for side, own in zip(units, owns, strict=True)))
            found += [f"x{a}|{b}" if a < b else f"x{b}|{a}" for a, b in pairs]
            found += [f"X{a}|{b}" if a < b else f"X{b}|{a}" for a, b in product(*stretches)]
        return found

    def _in_the_words_of(self, other: str, name: str) -> tuple[str, int, list[int]]:
        """The name with the other's aliases; how many those were; and how many known words each still lacks."""
        own = {thing: word for word, thing in self._words(name) if word not in other}
        wanted, swaps = {thing: word for word, thing in self._words(other) if word not in name}, 0
        shared = own.keys() & wanted.keys()
        for _, word, alias in sorted((-len(own[thing] + wanted[thing]), own[thing], wanted[thing]) for thing in shared):
            if word in name and (word, alias) != (name, other):
                name, swaps = name.replace(word, alias), swaps + 1
        left = ((own, name, other), (wanted, other, name))
        lacking = [
            sum(w != text and w in text and w not in rival for w in words.values()) for words, text, rival in left
        ]
        return name, swaps, sorted(lacking)

    def _known_words(self, name: str) -> list[tuple[str, str]]:
        size = len(name)
        words = (name[at:end] for at in range(size) for end in range(at + 2, min(size, at + LONGEST_ALIAS) + 1))
        return [(word, thing) for word in words if (thing := self._thing_of(word))]


def _unmatched(units: Sequence[str], others: Sequence[str]) -> tuple[list[list[int]], int]:
    """The places of each one's own units, and how many units only moved."""
    steps: list[Any] = Indel.editops(units, others).as_list()
    own, added = [at for step, at, _ in steps if step == "delete"], [at for step, _, at in steps if step == "insert"]
    count = len(own)
    for place in list(own):
        if (twin := next((at for at in added if others[at] == units[place]), None)) is not None:
            own.remove(place)
            added.remove(twin)
    return [own, added], count - len(own)


def _runs(places: list[int]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for place in places:
        if runs and runs[-1][1] == place:
            runs[-1] = runs[-1][0], place + 1
        else:
            runs.append((place, place + 1))
    return runs
