"""Which files and packs a workspace holds."""

import sqlite3
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from graph import ids
from graph.store.database import IN_LIST, as_list
from graph.store.linking import unsettle


class StoredPack(NamedTuple):
    name: str
    location: str
    model: str | None
    properties: str
    link_fingerprint: str


def stored_packs(db: sqlite3.Connection) -> dict[str, StoredPack]:
    return {row[0]: StoredPack(*row) for row in db.execute("SELECT * FROM packs ORDER BY name")}


def save_pack(db: sqlite3.Connection, pack: StoredPack) -> None:
    db.execute("INSERT OR REPLACE INTO packs VALUES (?, ?, ?, ?, ?)", pack)


@dataclass
class Source:
    """One file content. Byte-identical files share it, under the smallest of their paths."""

    key: int
    path: str
    path_hash: str
    pack: str
    content: str
    choices: dict[str, str]
    report: dict[str, Any]
    read_fingerprint: str
    tag_fingerprint: str
    case_fingerprint: str


class Sources:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def all(self) -> list[Source]:
        return self._select("1 ORDER BY path")

    def at(self, path: str) -> Source | None:
        return next(iter(self._select("key = (SELECT source FROM files WHERE path = ?)", path)), None)

    def with_content(self, pack: str, content: str) -> Source | None:
        return next(iter(self._select("pack = ? AND content = ?", pack, content)), None)

    def paths(self, source: Source) -> list[str]:
        return [
            path for (path,) in self._db.execute("SELECT path FROM files WHERE source = ? ORDER BY path", [source.key])
        ]

    def known_paths(self) -> list[str]:
        """Of loaded files and of failed ones."""
        return [path for (path,) in self._db.execute("SELECT path FROM files UNION SELECT path FROM failures")]

    def create(self, path: str, pack: str, content: str) -> Source:
        row = (path, ids.path_hash(path), pack, content)
        key = self._db.execute("INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, '{}', '{}', '', '', '')", row).lastrowid
        self._db.execute("INSERT INTO files VALUES (?, ?)", [path, key])
        return self._select("key = ?", key)[0]

    def save(self, source: Source) -> None:
        self._db.execute(
            "UPDATE sources SET path = :path, path_hash = :path_hash, content = :content, choices = :choices,"
            " report = :report, read_fingerprint = :read_fingerprint, tag_fingerprint = :tag_fingerprint,"
            " case_fingerprint = :case_fingerprint WHERE key = :key",
            vars(source) | {"choices": orjson.dumps(source.choices), "report": orjson.dumps(source.report)},
        )

    def add_copy(self, source: Source, path: str, changed: set[str]) -> None:
        self._db.execute("INSERT INTO files VALUES (?, ?)", [path, source.key])
        self._use_smallest_path(source, changed)

    def remove_file(self, source: Source, path: str, changed: set[str]) -> None:
        """The source goes with its last file; by then its records must be gone."""
        self._db.execute("DELETE FROM files WHERE path = ?", [path])
        if self.paths(source):
            self._use_smallest_path(source, changed)
        else:
            self._db.execute("DELETE FROM sources WHERE key = ?", [source.key])
            changed.add(ids.source_id(source.path_hash))

    def failures(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT path, reason FROM failures ORDER BY path").fetchall())

    def note_failure(self, path: str, reason: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO failures VALUES (?, ?)", [path, reason])

    def forget_failures(self, paths: list[str]) -> None:
        self._db.execute(f"DELETE FROM failures WHERE path {IN_LIST}", [as_list(paths)])

    def _use_smallest_path(self, source: Source, changed: set[str]) -> None:
        before, source.path = source.path_hash, self.paths(source)[0]
        source.path_hash = ids.path_hash(source.path)
        if source.path_hash == before:
            return
        self.save(source)
        unsettle(self._db, source.pack)
        query = "SELECT row_hash, number FROM records LEFT JOIN cases ON record = key WHERE source = ?"
        rows = self._db.execute(query, [source.key]).fetchall()
        for path in (before, source.path_hash):
            changed.add(ids.source_id(path))
            changed.update(ids.record_id(path, row) for row, _ in rows)
            changed.update(ids.case_id(path, row, number) for row, number in rows if number)

    def _select(self, condition: str, *values: object) -> list[Source]:
        sources = []
        for row in self._db.execute(f"SELECT * FROM sources WHERE {condition}", values):
            fields = [*row[:5], orjson.loads(row[5]), orjson.loads(row[6]), *row[7:]]
            sources.append(Source(*fields))
        return sources
