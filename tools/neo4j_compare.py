"""Checking Neo4j against a workspace's export, by queries that share nothing with `kg sync`."""

from collections import Counter
from hashlib import blake2b
from typing import Any

import orjson

from graph.neo4j.connection import connect
from kg_builder import Workspace

NODES = "MATCH (n) WHERE NOT n:KgWorkspace RETURN {id: n.id, labels: labels(n), properties: properties(n)}"
EDGES = "MATCH (a)-[e]->(b) RETURN {type: type(e), from: a.id, to: b.id, properties: properties(e)}"


def differences(workspace: Workspace) -> list[str]:
    """The ids of the nodes and edges that are not the same, or not there as often, on both sides."""
    balance = Counter(_summary(orjson.loads(line)) for line in workspace.export_lines())
    with connect() as open_session, open_session(fetch_size=20_000) as session:
        balance.subtract(_summary(record[0]) for query in (NODES, EDGES) for record in session.run(query))
    return sorted({id_ for (id_, _), surplus in balance.items() if surplus})


def _summary(item: dict[str, Any]) -> tuple[str, bytes]:
    content = orjson.dumps(item | {"labels": sorted(item.get("labels", ()))}, option=orjson.OPT_SORT_KEYS)
    return str(item["properties"].get("id")), blake2b(content, digest_size=8).digest()
