"""Which names of one type are one entity. It depends on the names, never on their counts or their order of arrival.

Names are sorted: terms first, then by length, then by code point. A name with no earlier match is a head, and the
others join their best head. So a chain of near names does not join two far ones.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from typing import NamedTuple

from graph.records import Merge

MEMBERS_CHECKED = 16


class Verdict(NamedTuple):
    name: str
    other: str
    is_same: bool
    origin: str = "review"
    names_it: bool = False
    """Whether `other` was chosen as the entity's name."""


class Likeness(NamedTuple):
    later: str
    earlier: str
    score: float


class Clusters:
    """Sets of names, some of which must stay apart. No set holds two terms."""

    def __init__(self, terms: Container[str] = ()) -> None:
        self._terms = terms
        self._members: dict[str, list[str]] = {}
        self._apart: dict[str, set[str]] = defaultdict(set)

    def members(self, name: str) -> list[str]:
        """A set's term, if it has one, stands first."""
        return self._members.get(name) or [name]

    def groups(self) -> Iterable[list[str]]:
        return (members for name, members in self._members.items() if name == members[0])

    def are_joined(self, name: str, other: str) -> bool:
        return self.members(name)[0] == self.members(other)[0]

    def may_join(self, name: str, other: str) -> bool:
        one, two = self.members(name)[0], self.members(other)[0]
        if one == two:
            return True
        is_forbidden = any(self.members(rival)[0] == two for rival in self._apart.get(one, ()))
        return not is_forbidden and not (one in self._terms and two in self._terms)

    def apply(self, verdict: Verdict) -> bool:
        """Whether it holds, given those applied before."""
        name, other = verdict[:2]
        if verdict.is_same:
            return self.may_join(name, other) and self.join(name, other)
        if self.are_joined(name, other):
            return False
        self._apart[self.members(name)[0]].add(other)
        self._apart[self.members(other)[0]].add(name)
        return True

    def join(self, name: str, other: str) -> bool:
        kept, added = sorted(
            (self.members(name), self.members(other)), key=lambda m: (m[0] not in self._terms, -len(m))
        )
        if kept[0] != added[0]:
            self._apart[kept[0]] |= self._apart.pop(added[0], set())
            kept += added
            self._members.update(dict.fromkeys([kept[0], *added], kept))
        return True


def resolve(
    likenesses: Iterable[Likeness],
    verdicts: Sequence[Verdict],
    terms: Collection[str],
    is_present: Callable[[str], bool],
    contradict: Callable[[str, str], bool],
) -> dict[str, Merge]:
    """`likenesses` are the sure matches. Of verdicts that disagree, the first holds; all outrank the matches."""

    def order(name: str) -> tuple[bool, int, str]:
        return name not in terms, len(name), name

    clusters = Clusters(terms)
    how: dict[str, tuple[str, float]] = {}
    preferred: dict[str, int] = {}
    for place, verdict in enumerate(verdicts):
        if clusters.apply(verdict) and verdict.is_same:
            how |= {name: (verdict.origin, 1.0) for name in verdict[:2] if name not in how}
            preferred |= {verdict.other: place} if verdict.names_it and verdict.other not in preferred else {}
    absent = {name for name in how if not is_present(name)}

    matches = defaultdict(list)
    for later, earlier, score in likenesses:
        later, earlier = (earlier, later) if later in terms else (later, earlier)
        if later not in terms and clusters.may_join(later, earlier):
            matches[later].append((-score, order(earlier), earlier))
    for name in sorted(matches, key=order):
        for score, _, head in sorted(matches[name]):
            others = (member for member in clusters.members(head)[:MEMBERS_CHECKED] if member not in (head, name))
            if head not in matches and clusters.may_join(name, head) and not any(contradict(name, o) for o in others):
                clusters.join(name, head)
                how.setdefault(name, ("model", -score))
                break

    merges: dict[str, Merge] = {}
    for members in clusters.groups():
        if present := [name for name in members if name not in absent]:
            head = min(present, key=lambda n: (n not in terms, preferred.get(n, len(verdicts)), n in matches, order(n)))
            merges |= {name: Merge(head, *how.get(name, ("review", 1.0))) for name in present if name != head}
    return merges
