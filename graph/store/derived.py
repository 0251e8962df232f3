"""The facts that a pack derives from many records."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

import orjson

from graph.records import Properties


class Derived(NamedTuple):
    properties: Properties
    edges: list[tuple[str, str, Properties]]
    """Each a type, the target's id, and properties that hold `origin` and `kind`."""


def derived_facts(db: sqlite3.Connection, pack: str) -> dict[str, Derived]:
    rows = db.execute("SELECT entity, facts FROM derived WHERE pack = ?", [pack])
    return {entity: Derived(*orjson.loads(facts)) for entity, facts in rows}


def replace_derived(db: sqlite3.Connection, changed: set[str], pack: str, facts: Mapping[str, Derived]) -> None:
    """By entity id. Only what differs is written, and logged."""
    before = dict(db.execute("SELECT entity, facts FROM derived WHERE pack = ?", [pack]).fetchall())
    now = {entity: orjson.dumps(tuple(own)) for entity, own in facts.items() if any(own)}
    differing = {entity for entity, _ in before.items() ^ now.items()}
    db.executemany("DELETE FROM derived WHERE entity = ? AND pack = ?", [(entity, pack) for entity in differing])
    db.executemany("INSERT INTO derived VALUES (?, ?, ?)", [(e, pack, now[e]) for e in differing & now.keys()])
    changed.update(differing)
