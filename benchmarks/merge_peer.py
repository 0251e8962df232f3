"""The peer of `kg sync`: plain batched `UNWIND ... MERGE` of an export, with the same constraints and driver."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import orjson

from graph import ids
from graph.neo4j.connection import connect

BATCH = 10_000


def load(export: Path) -> None:
    batches: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for item in map(orjson.loads, export.read_bytes().splitlines()):
        if "labels" in item:
            base, *more = item["labels"]
            query = f"MERGE (n:{base} {{id: r.id}}) SET n += r.properties" + "".join(f", n:{label}" for label in more)
            batches[query].append({"id": item["id"], "properties": item["properties"]})
        else:
            start_label, end_label = ids.label_of(item["from"]), ids.label_of(item["to"])
            ends = f"MATCH (a:{start_label} {{id: r.from}}) MATCH (b:{end_label} {{id: r.to}})"
            batches[f"{ends} MERGE (a)-[e:{item.pop('type')}]->(b) SET e += r.properties"].append(item)
    with connect() as open_session, open_session() as session:
        for label in ids.LABELS.values():
            session.run(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE").consume()
        for query, rows in batches.items():
            for start in range(0, len(rows), BATCH):
                session.run(f"UNWIND $rows AS r {query}", rows=rows[start : start + BATCH]).consume()


if __name__ == "__main__":
    load(Path(sys.argv[1]))
