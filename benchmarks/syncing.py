"""`kg sync` beside plain MERGE, each on a new server."""

import os
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from benchmarks.building import built_workspace
from benchmarks.measure import kg, row, run, table
from benchmarks.records import write_log
from graph.neo4j.connection import connect
from kg_builder import Workspace
from tools.neo4j_compare import differences
from tools.neo4j_server import running

PASSWORD = "benchmark-password"


def measure(scratch: Path) -> None:
    workspace = Workspace(built_workspace(scratch))
    size = workspace.export(scratch / "graph.jsonl")
    table(f"Syncing {size['nodes']:,} nodes and {size['edges']:,} edges", "", "Seconds", "")
    with running(scratch / "neo4j-merge", PASSWORD) as environment, patch.dict(os.environ, environment):
        plain = _cold_then_warm(lambda: run("-m", "benchmarks.merge_peer", scratch / "graph.jsonl").seconds)
    with running(scratch / "neo4j-sync", PASSWORD) as environment, patch.dict(os.environ, environment):

        def sync() -> float:
            return kg("sync", "-w", workspace.folder).seconds

        for state, theirs, ours in zip(("just started", "warm"), plain, _cold_then_warm(sync), strict=True):
            row(f"Batched `UNWIND ... MERGE`, server {state}", f"{theirs:.1f}", "")
            row(f"`kg sync`, server {state}", f"{ours:.1f}", f"{theirs / ours:.2f}x as fast")
        row("`kg sync`, nothing changed", f"{sync():.1f}", "")
        write_log(scratch / "more.csv", 100, seed=2)
        workspace.build(scratch / "more.csv", "railway", sync=False)
        row("`kg sync`, 100 records added", f"{sync():.1f}", "")
        workspace.remove(scratch / "more.csv")
        row("`kg sync`, those removed", f"{sync():.1f}", "")
        row("Nodes and edges that differ from the export", "", len(differences(workspace)))


def _cold_then_warm(load: Callable[[], float]) -> tuple[float, float]:
    """Both times into an empty database. In the first, the server's JVM is still compiling its own code."""
    cold = load()
    with connect() as open_session, open_session() as session:
        for name in session.run("SHOW CONSTRAINTS YIELD name").value():
            session.run(f"DROP CONSTRAINT {name}").consume()
        for pattern in ("()-[x]->()", "(x)"):
            session.run(f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS OF 10000 ROWS").consume()
    return cold, load()
