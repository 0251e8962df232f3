"""What a workspace asks of a domain. These answers are a general pack's."""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph.errors import KgError
from graph.records import Record
from graph.store.derived import Derived
from kg_builder.pack import Pack
from kg_builder.readers.records import Reading

if TYPE_CHECKING:
    from kg_builder.workspace import Workspace


class Domain:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack

    def hint_in(self, path: str) -> str:
        """What a file's name says of its rows."""
        return ""

    def records(self, reading: Reading, path: str) -> Iterator[Record]:
        """Those of a file, completed and checked."""
        return reading.records

    def context(self, db: sqlite3.Connection) -> tuple[tuple[str, str], ...]:
        """What grouping a record into cases must know of the other records."""
        return ()

    def standard_names(self, db: sqlite3.Connection) -> set[tuple[str, str]]:
        """The types and spellings that the loaded files list as distinct things."""
        return set()

    def derive(self, db: sqlite3.Connection, model: Path) -> dict[str, Derived]:
        """The facts that span records, by entity id."""
        return {}

    def proposals(self, db: sqlite3.Connection) -> list[dict[str, Any]]:
        """The derived facts that wait for review."""
        return []

    def demonstrate(self, workspace: "Workspace") -> tuple[str, dict[str, Any]]:
        """A verb, and its answer to the pack's `demo_question`."""
        return "status", workspace.status()

    def report(self, db: sqlite3.Connection, month: str | None, output: Callable[[str], Path]) -> dict[str, Any]:
        """`output` gives the path to write to, from a default name."""
        raise KgError(
            f"{self.pack.name} is a general pack, and has no report. Query its graph with kg sync or kg export."
        )
