"""Edges between two entities that a record states. They are the record's, and are found by its id.

So a change to one record never walks the edges of a hub entity, and each batch stays as small as its records.
"""

from collections.abc import Collection, Iterable, Sequence

from neo4j import ManagedTransaction, Session

from graph import ids
from graph.hashing import digest
from graph.neo4j.connection import quoted
from graph.records import Properties


def index_types(session: Session, types: Iterable[str]) -> list[str]:
    """Indexes these edge types by record. Gives every type that is, since an earlier pack may have left some."""
    shown = "SHOW INDEXES YIELD entityType, labelsOrTypes, properties"
    wanted = "WHERE entityType = 'RELATIONSHIP' AND properties = ['record'] RETURN labelsOrTypes[0]"
    there = set(session.run(f"{shown} {wanted}").value())
    for type_ in set(types) - there:
        index = f"CREATE INDEX kg_record_{digest(type_)} IF NOT EXISTS FOR ()-[e:{quoted(type_)}]-() ON (e.record)"
        session.run(index).consume()
        there.add(type_)
    return sorted(there)


def stating_records(session: Session, types: Collection[str]) -> set[str]:
    queries = (
        f"MATCH ()-[e:{quoted(type_)}]->() WHERE e.record IS NOT NULL RETURN DISTINCT e.record" for type_ in types
    )
    found = (id_ for query in queries for id_ in session.run(query).value())
    return {id_ for id_ in found if ids.is_ours(id_) and ids.label_of(id_) == "Record"}


def stated_by(
    tx: ManagedTransaction, types: Collection[str], nodes: Sequence[str]
) -> dict[str, tuple[int, Properties]]:
    """Our edges that the records among these nodes state: by id, Neo4j's own number and the properties."""
    records = [id_ for id_ in nodes if ids.label_of(id_) == "Record"]
    found = {}
    for type_ in types if records else ():
        query = f"MATCH ()-[e:{quoted(type_)}]->() WHERE e.record IN $records RETURN collect([id(e), properties(e)])"
        for handle, properties in tx.run(query, records=records).value()[0]:
            if ids.is_ours(properties.get("id")):
                found[properties["id"]] = handle, properties
    return found
