"""The user's own vocabulary, such as an equipment register."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Entry(NamedTuple):
    type: str
    name: str
    aliases: Sequence[str] = ()
    parent: str = ""
    place: str = ""
    code: str = ""


class Register:
    def __init__(self, entries: Iterable[Entry]) -> None:
        """Their names are standard spellings."""
        self.entries = list(entries)
        self.parents = {(e.type, e.name): e.parent for e in sorted(self.entries, reverse=True) if e.parent}
        self._codes: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for entry in self.entries:
            self._codes[entry.type, entry.name, entry.place].add(entry.code)

    def code(self, type_: str, name: str, place: str) -> str:
        """Only where the register leaves no doubt of which item is meant."""
        codes = self._codes.get((type_, name, place), ())
        return next(iter(codes)) if len(codes) == 1 else ""
