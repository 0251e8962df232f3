"""The front object: one method for each verb that works on a graph."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from graph.errors import KgError
from graph.files import find_files
from graph.progress import Progress, silent
from graph.store import projection, queries
from graph.store.database import FILE_NAME, Database, latest_revision, transaction
from graph.store.names import NameWriter
from graph.store.sources import Sources, StoredPack, save_pack, stored_packs
from kg_builder.building import Builder, detach
from kg_builder.pack import Pack
from kg_builder.paths import PathLike, Paths, as_paths, locate, printable, stored_path
from kg_builder.readers.formats import unmatched_columns
from kg_builder.stages import Tools, choose_tools
from kg_builder.workers import Workers

if TYPE_CHECKING:
    from graph.exports.sorted_graph import SortedGraph

PACKS_OWN_MODEL = "pack"


class Workspace:
    """A folder that holds a graph. Results are the plain values that `--json` prints; a refusal raises `KgError`."""

    def __init__(self, folder: PathLike = "kg-workspace", progress: Progress = silent) -> None:
        self.folder = Path(folder)
        self._database = Database(self.folder)
        self._progress = progress

    def build(
        self,
        paths: Paths,
        pack: PathLike,
        *,
        columns: Mapping[str, str] | None = None,
        model: PathLike | None = None,
        workers: int | None = None,
        sync: bool = True,
    ) -> dict[str, Any]:
        """Add files or folders, or bring them up to date. Ends with a sync where `NEO4J_URI` is set.

        `columns` maps headers to roles. `model` is a model folder, or "pack" for the pack's own. Both are remembered.
        """
        given, loaded, columns = as_paths(paths), Pack(os.fspath(pack)), columns or {}
        loaded.headers.with_choices(columns)
        files = {stored_path(file, self.folder): file for file in find_files(given)}
        files = {path: file for path, file in sorted(files.items()) if not _is_workspace_file(file)}
        if not files:
            raise KgError("There are no files to load in the folders given.")
        with self._database.writing() as db, Workers(workers) as pool:
            builder = Builder(db, loaded, self._register(db, loaded, model), pool, self._progress)
            results = [{"path": printable(file)} | builder.add(file, path, columns) for path, file in files.items()]
            index = self._known_below(db)
            below = {name for path in given if path.is_dir() for name in index.get(path.resolve(), ())}
            vanished = [name for name in sorted(below - files.keys()) if not locate(name, self.folder).exists()]
            missing = builder.follow_moves(vanished, files)
            result: dict[str, Any] = {
                "files": results,
                "missing": missing,
                "refreshed": builder.refresh_others(),
                "unmatched_columns": unmatched_columns(columns, results),
            }
            result["counts"] = projection.node_counts(db)
        if sync and os.environ.get("NEO4J_URI"):
            try:
                result["sync"] = self.sync()
            except KgError as error:
                result["sync_error"] = str(error)
        return result

    def remove(self, paths: Paths) -> dict[str, Any]:
        """Take out the facts of these files, or of the files below these folders. They need not exist any more."""
        self._database.require()
        with self._database.writing() as db:
            sources = Sources(db)
            below = self._known_below(db)
            removed: set[str] = set()
            for path in as_paths(paths):
                # A path may also be given as kg status and the evidence show it.
                shown = path.as_posix()
                matched = below.get(path.resolve()) or {shown} & below.get(locate(shown, self.folder), set())
                if not matched:
                    raise KgError(
                        f"{path} is not in the workspace, and nothing was removed. kg status lists the files."
                    )
                removed |= matched
            with transaction(db) as changed:
                sources.forget_failures(list(removed))
                for name in sorted(removed, reverse=True):
                    if source := sources.at(name):
                        detach(db, changed, source, name)
            return {"removed": sorted(removed), "counts": projection.node_counts(db)}

    def status(self) -> dict[str, Any]:
        with self._database.reading() as db:
            sources = Sources(db)
            listed = [
                {
                    "path": source.path,
                    "pack": source.pack,
                    "copies": sources.paths(source)[1:],
                    "missing": not locate(source.path, self.folder).exists(),
                }
                | source.report
                for source in sources.all()
            ]
            return {
                "revision": latest_revision(db).number,
                "sources": listed,
                "failed": [{"path": path, "reason": reason} for path, reason in sources.failures().items()],
                "counts": projection.node_counts(db),
            } | queries.counts(db)

    def export(self, path: PathLike | None = None, format: str = "jsonl") -> dict[str, Any]:
        """Write the graph as `jsonl`, `csv`, `xlsx`, `graphml` or `neo4j-import`."""
        from graph.exports.formats import FORMATS

        if format not in FORMATS:
            raise KgError(f"There is no export format {format!r}. Formats: {', '.join(FORMATS)}.")
        write, default = FORMATS[format]
        with self._sorted_graph() as graph:
            write(graph, target := self._output(path or default))
        return {"path": str(target), "nodes": graph.nodes, "edges": graph.edges}

    def export_lines(self) -> Iterator[bytes]:
        """The lines of the `jsonl` export."""
        with self._sorted_graph() as graph:
            yield from graph.lines()

    def sync(self, *, full: bool = False, take_over: bool = False) -> dict[str, Any]:
        """Make Neo4j equal the workspace. `full` compares everything, which also repairs edits made by hand.

        `take_over` replaces the graph of another workspace, which is otherwise refused.
        """
        from graph.neo4j.sync import sync

        self._database.require()
        with self._database.lock("sync"), self._database.reading() as db:
            return sync(db, full=full, take_over=take_over, progress=self._progress)

    def diagnose(self, text: str, *, top: int = 10, evidence: int = 3, pack: str | None = None) -> dict[str, Any]:
        """The likely causes of a symptom, what was done about each, and the rows that say so."""
        from kg_builder.domains.faults.diagnosis import diagnose

        with self._database.reading() as db:
            stored, loaded = self._fault_pack(db, pack)
            return diagnose(db, loaded, choose_tools(loaded, self._model_of(stored)), text, top, evidence)

    def report(self, pack: str | None = None, month: str | None = None, path: PathLike | None = None) -> dict[str, Any]:
        """Write a month's analysis as xlsx, and give its figures. The default month is the latest with a fault."""
        from kg_builder.domains.faults.monthly import analyse_month
        from kg_builder.domains.faults.workbook import write_report

        with self._database.reading() as db:
            _, loaded = self._fault_pack(db, pack)
            analysis = analyse_month(db, loaded, month)
        write_report(analysis, target := self._output(path or f"{loaded.name}-{analysis['month']}.xlsx"))
        return {"path": str(target)} | analysis

    def _register(self, db: sqlite3.Connection, pack: Pack, model: PathLike | None) -> Tools:
        """Remember the pack and its model, and link the names again if the linker has changed."""
        before = stored_packs(db).get(pack.name)
        folder = self._model_of(before) if model is None else None if model == PACKS_OWN_MODEL else Path(model)
        tools = choose_tools(pack, folder)
        properties = {*pack.case_properties, *(orjson.loads(before.properties) if before else ())}
        now = StoredPack(
            pack.name,
            pack.name if pack.is_shipped else f"./{stored_path(pack.folder, self.folder)}",
            stored_path(folder, self.folder) if folder else None,
            orjson.dumps(sorted(properties)).decode(),
            pack.linker.fingerprint,
        )
        if now != before:
            with transaction(db) as changed:
                save_pack(db, now)
                if before and before.link_fingerprint != now.link_fingerprint:
                    NameWriter(db, changed, pack.name, pack.linker.link).relink()
        return tools

    def _known_below(self, db: sqlite3.Connection) -> dict[Path, set[str]]:
        """The stored paths at or below each file and folder."""
        below = defaultdict(set)
        for name in Sources(db).known_paths():
            place = locate(name, self.folder)
            for path in (place, *place.parents):
                below[path].add(name)
        return below

    def _model_of(self, pack: StoredPack | None) -> Path | None:
        return locate(pack.model, self.folder) if pack and pack.model else None

    def _fault_pack(self, db: sqlite3.Connection, name: str | None) -> tuple[StoredPack, Pack]:
        packs = stored_packs(db)
        if name and name not in packs and Path(name).is_dir():
            name = Pack(name).name
        stored = packs.get(name or "") or (next(iter(packs.values())) if name is None and len(packs) == 1 else None)
        if stored is None:
            raise KgError(f"Name one of this workspace's packs with --pack: {', '.join(packs) or 'it has none yet'}.")
        place = stored.location
        return stored, Pack(locate(place[2:], self.folder) if place.startswith("./") else place)

    def _output(self, path: PathLike) -> Path:
        target = Path(path)
        with self._database.reading() as db:
            if Sources(db).at(stored_path(target, self.folder)) or _is_workspace_file(target):
                raise KgError(f"{target} is one of the workspace's own files or sources. Write to another path.")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    @contextmanager
    def _sorted_graph(self) -> Iterator["SortedGraph"]:
        from graph.exports.sorted_graph import SortedGraph

        with self._database.reading() as db:
            graph = SortedGraph(projection.all_nodes(db))
        with closing(graph):
            yield graph


def _is_workspace_file(path: Path) -> bool:
    return path.name.startswith(FILE_NAME) or path.name in ("write.lock", "sync.lock")
