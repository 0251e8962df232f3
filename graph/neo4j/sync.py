"""Bringing a Neo4j database to the workspace's revision."""

import sqlite3
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import orjson
from neo4j import ManagedTransaction, Session

from graph import ids
from graph.errors import KgError
from graph.neo4j.connection import connect
from graph.neo4j.writer import RETIRED, MissingNodesError, Writer, Written
from graph.progress import Progress
from graph.records import Node
from graph.store import projection
from graph.store.database import changed_since, latest_revision, workspace_id
from graph.store.sources import stored_packs

MARKER = "KgWorkspace"
THREADS = 3
COUNTS = [f"{what}_{how}" for what in ("nodes", "edges") for how in ("created", "updated", "deleted")] + [
    "nodes_retired"
]
Job = Callable[[ManagedTransaction], Written]


def sync(db: sqlite3.Connection, *, full: bool, take_over: bool, progress: Progress) -> dict[str, Any]:
    """The marker node moves to the new revision last, so an interrupted run is done again and finds what is left."""
    revision = latest_revision(db)
    with connect() as open_session, open_session() as session:
        marker = _claim(session, workspace_id(db), take_over)
        # An interrupted run may have written part of a revision that this copy of the workspace never had.
        is_known = not full and changed_since(db, marker.get("pending") or revision.token) is not None
        changed = changed_since(db, marker.get("token", "")) if is_known else None
        _run(
            session,
            f"MATCH (m:{MARKER}) SET m += $values",
            values={"pending": revision.token} | ({} if changed is not None else {"token": None}),
        )

        has_retired = bool(_run(session, f"MATCH (n:{RETIRED}) RETURN 1 LIMIT 1"))
        properties = {name for pack in stored_packs(db).values() for name in orjson.loads(pack.properties)}
        run = _Run(open_session, Writer(properties, has_retired), progress)
        if changed is not None:
            try:
                run.write(projection.nodes_with_ids(db, changed), changed, len(changed), could_exist=lambda _: True)
                _check_counts(session, db)
            except MissingNodesError:
                changed = None
        if changed is None:
            there = _our_nodes(session)
            total = sum(projection.node_counts(db).values())
            run.write(
                projection.all_nodes(db),
                there,
                total,
                could_exist=(lambda _: True) if has_retired else there.__contains__,
            )

        done = {"revision": revision.number, "token": revision.token, "pending": None}
        _run(session, f"MATCH (m:{MARKER}) SET m += $values", values=done)
    return {"revision": revision.number, "compared_in_full": changed is None} | {
        name: run.counts[name] for name in COUNTS
    }


class _Run:
    """Pages are written by a few threads while this one projects the next."""

    def __init__(self, open_session: Callable[[], Session], writer: Writer, progress: Progress) -> None:
        self._open_session, self._writer, self._progress = open_session, writer, progress
        self.counts: Counter[str] = Counter()

    def write(
        self, pages: Iterator[list[Node]], suspects: set[str], total: int, could_exist: Callable[[str], bool]
    ) -> None:
        """Write the pages, then delete those of `suspects` that they did not hold."""
        writer, gone = self._writer, set(suspects)
        linked: list[list[Node]] = []
        records: list[list[Node]] = []
        done = 0

        def job(page: list[Node], with_edges: bool) -> Job:
            nonlocal done
            done += len(page)
            self._progress("Syncing", min(1.0, done / total))
            gone.difference_update(node.id for node in page)
            attempts = iter([not any(could_exist(node.id) for node in page)])
            # A retry cannot know that its first attempt did not commit.
            return lambda tx: writer.write(tx, page, with_edges, next(attempts, False))

        def targets() -> Iterator[Job]:
            for page in filter(None, pages):
                if ids.label_of(page[0].id) in ("Record", "Case"):
                    records.append(page)
                    return
                linked.append(page)
                yield job(page, with_edges=False)

        for written in self._transact(targets()):
            writer.handles.update(written.handles)
        for _ in self._transact(
            partial(writer.write, nodes=page, with_edges=True, is_known_new=False) for page in linked
        ):
            pass
        for _ in self._transact(job(page, with_edges=True) for group in (records, pages) for page in group):
            pass
        # Cases first and entities last: by then a hub has few edges left to delete in one go.
        order = sorted(gone, key=lambda id_: "crse".index(id_[2]))
        for start in range(0, len(order), projection.PAGE):
            list(self._transact([partial(writer.delete, gone=order[start : start + projection.PAGE])]))

    def _transact(self, jobs: Iterable[Job]) -> Iterator[Written]:
        def run(job: Job) -> Written:
            with self._open_session() as session:
                return session.execute_write(job)

        def finish() -> Written:
            written = running.popleft().result()
            self.counts.update(written.counts)
            return written

        running: deque[Future[Written]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for job in jobs:
                if len(running) == THREADS:
                    yield finish()
                running.append(pool.submit(run, job))
            while running:
                yield finish()


def _run(session: Session, query: str, **parameters: Any) -> list[Any]:
    return session.execute_write(lambda tx: tx.run(query, parameters).value())


def _claim(session: Session, workspace: str, take_over: bool) -> dict[str, Any]:
    """The marker of a database that is, or becomes, this workspace's. Nothing is changed in another's."""

    def check(markers: list[dict[str, Any]]) -> bool:
        is_mine = all(marker["workspace"] == workspace for marker in markers)
        if not is_mine and not take_over:
            raise KgError(
                "This Neo4j database belongs to another workspace. Use another database, or replace that "
                "workspace's graph with this one's: kg sync --take-over"
            )
        return is_mine

    markers = _run(session, f"MATCH (m:{MARKER}) RETURN properties(m)")
    if markers and check(markers) and "token" in markers[0]:
        return dict(markers[0])
    for label in (MARKER, RETIRED, *ids.LABELS.values()):
        _run(session, f"CREATE CONSTRAINT kg_{label.lower()}_id IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE")
    claim = f"MERGE (m:{MARKER} {{id: 'kg'}}) ON CREATE SET m.workspace = $workspace RETURN properties(m)"
    check(_run(session, claim, workspace=workspace))
    _run(session, f"MATCH (m:{MARKER}) SET m = {{id: 'kg', workspace: $workspace}}", workspace=workspace)
    return {}


def _our_nodes(session: Session) -> set[str]:
    found = ((label, id_) for label in ids.LABELS.values() for id_ in _run(session, f"MATCH (n:{label}) RETURN n.id"))
    return {id_ for label, id_ in found if ids.is_ours(id_) and ids.label_of(id_) == label}


def _check_counts(session: Session, db: sqlite3.Connection) -> None:
    """Neo4j keeps these counts, so noticing that someone deleted our nodes costs nothing."""
    for label, count in projection.node_counts(db).items():
        if _run(session, f"MATCH (n:{label}) RETURN count(n)")[0] < count:
            raise MissingNodesError
