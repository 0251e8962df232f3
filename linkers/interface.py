"""What the workspace asks of a linker."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from graph.records import Entity, Name


class Linker(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes whenever any name would be linked differently; the workspace then links every name again."""

    def link(self, names: Sequence[Name]) -> Sequence[Entity]:
        """The entity of each name. It must not depend on the order or batches in which names arrive."""

    def similar(self, type_: str, text: str, candidates: Iterable[str], context: str = "") -> list[tuple[str, float]]:
        """The candidates that may mean the same, best first. One that scores 1 says all that the text does.

        `context` is the sentence that the text came from, which may rule some out.
        """
