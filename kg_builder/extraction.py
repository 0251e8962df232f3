"""Tagging files without a workspace."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from graph.errors import InputError
from graph.files import find_files
from graph.records import Record
from kg_builder.pack import PLAIN_COLUMNS, Pack, optional_pack
from kg_builder.paths import PathLike, Paths, as_paths, printable
from kg_builder.readers.formats import read_file, reason_to_skip, unmatched_columns
from kg_builder.readers.headers import HeaderMatcher
from kg_builder.stages import choose_tools, extraction_lines
from kg_builder.workers import Workers

CHUNK_CHARACTERS = 20_000


def extract(
    paths: Paths,
    pack: PathLike | None = None,
    *,
    model: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    workers: int | None = None,
) -> "Extraction":
    """The mentions and relations in each text of these files, by a pack's model or by a model folder."""
    return Extraction(as_paths(paths), optional_pack(pack), Path(model) if model else None, columns or {}, workers)


class Extraction:
    """Iterate it for a dict for each text. Afterwards `files` says what was read, and what was not."""

    def __init__(
        self,
        paths: Sequence[Path],
        pack: Pack | None,
        model: Path | None,
        columns: Mapping[str, str],
        workers: int | None,
    ) -> None:
        self._tools = choose_tools(pack, model)
        self._matcher = (pack.headers if pack else HeaderMatcher(PLAIN_COLUMNS)).with_choices(columns)
        self._paths, self._workers = list(find_files(paths)), workers
        self._columns = columns
        self.files: list[dict[str, Any]] = []

    @property
    def unmatched_columns(self) -> list[str]:
        return unmatched_columns(self._columns, self.files)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (orjson.loads(line) for block in self.json_lines() for line in block.splitlines())

    def json_lines(self) -> Iterator[bytes]:
        """Blocks of whole lines."""
        with Workers(self._workers) as workers:
            yield from workers.map(partial(extraction_lines, self._tools), self._chunks())

    def _chunks(self) -> Iterator[list[tuple[str, Record]]]:
        chunk, size = [], 0
        for source, record in self._records():
            chunk.append((source, record))
            size += sum(map(len, record.cells.values()))
            if size >= CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _records(self) -> Iterator[tuple[str, Record]]:
        self.files = []
        for path in self._paths:
            name = printable(path)
            if reason := reason_to_skip(path):
                self.files.append({"path": name, "status": "skipped", "reason": reason})
                continue
            try:
                reading = read_file(path, self._matcher)
                for record in reading.records:
                    yield name, record
            except (InputError, OSError) as error:
                self.files.append({"path": name, "status": "failed", "reason": str(error)})
            else:
                self.files.append({"path": name, "status": "read"} | reading.report())
