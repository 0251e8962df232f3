"""`kg sync` beside plain MERGE, each into a new, empty server."""

import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.building import built_workspace
from benchmarks.measure import kg, row, run, table
from benchmarks.records import write_log
from kg_builder import Workspace
from tools.neo4j_compare import differences
from tools.neo4j_server import running

PASSWORD = "benchmark-password"


def measure(scratch: Path) -> None:
    workspace = Workspace(built_workspace(scratch))
    size = workspace.export(scratch / "graph.jsonl")
    table(f"Syncing {size['nodes']:,} nodes and {size['edges']:,} edges", "", "Seconds", "")
    with running(scratch / "neo4j-merge", PASSWORD) as environment:
        plain = run("-m", "benchmarks.merge_peer", scratch / "graph.jsonl", environment=environment).seconds
    row("Batched `UNWIND ... MERGE`", f"{plain:.1f}", "")
    with running(scratch / "neo4j-sync", PASSWORD) as environment:

        def sync() -> float:
            return kg("sync", "-w", workspace.folder, environment=environment).seconds

        first = sync()
        row("`kg sync`", f"{first:.1f}", f"{plain / first:.2f}x as fast")
        row("`kg sync`, nothing changed", f"{sync():.1f}", "")
        write_log(scratch / "more.csv", 100, seed=2)
        workspace.build(scratch / "more.csv", "railway", sync=False)
        row("`kg sync`, 100 records added", f"{sync():.1f}", "")
        workspace.remove(scratch / "more.csv")
        row("`kg sync`, those removed", f"{sync():.1f}", "")
        with patch.dict(os.environ, environment):
            row("Nodes and edges that differ from the export", "", len(differences(workspace)))
