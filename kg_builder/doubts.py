"""What a reviewer is shown: the queue, and an entity's aliases."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from graph.hashing import digest
from graph.store.linking import NAMES
from kg_builder.domains import domain_of
from kg_builder.resolving import Resolver

ID_LENGTH = 8

Result = dict[str, Any]


def waiting(db: sqlite3.Connection, resolvers: Iterable[Resolver]) -> list[Result]:
    items = []
    for resolver in resolvers:
        domain = domain_of(resolver.pack)
        for item in (*_doubts(resolver, standard_names(db, resolver)), *domain.proposals(db)):
            id_ = digest(resolver.pack.name, item["kind"], item["types"], item["names"])[:ID_LENGTH]
            items.append({"id": id_, "pack": resolver.pack.name} | item)
    return sorted(items, key=lambda item: (-item["score"], item["names"], item["id"]))


def standard_names(db: sqlite3.Connection, resolver: Resolver) -> set[tuple[str, str]]:
    """Those that a vocabulary or a loaded list gives, no two of which can be one entity."""
    return resolver.spellings.terms() | domain_of(resolver.pack).standard_names(db)


def _doubts(resolver: Resolver, terms: set[tuple[str, str]]) -> Iterator[Result]:
    """One for each two entities that have near names, unless a decision or a vocabulary keeps them apart."""
    heads, verdicts = resolver.spellings.heads(), resolver.verdicts()
    for type_, likenesses in resolver.spellings.likenesses(resolver.manifest.doubtful).items():

        def entities(names: Sequence[str], type_: str = type_) -> tuple[str, ...]:
            return tuple(
                sorted({heads.get((type_, name), name) for name in names}, key=lambda name: (-len(name), name))
            )

        apart = {entities(verdict[:2]) for verdict in verdicts[type_] if not verdict.is_same}
        best: dict[tuple[str, ...], tuple[float, str, str]] = {}
        for later, earlier, score in likenesses:
            pair = entities((later, earlier))
            if len(pair) == 2 and pair not in apart and not all((type_, name) in terms for name in pair):
                best[pair] = max(best.get(pair, (0.0, "", "")), (score, later, earlier))
        for pair, (score, *near) in best.items():
            reason = "" if set(near) == set(pair) else f"through {' and '.join(near)}"
            yield {"kind": NAMES, "names": list(pair), "types": [type_, type_], "score": score, "reason": reason}


def aliases_of(resolver: Resolver, type_: str, head: str) -> list[Result]:
    merges = resolver.spellings.merged_into(type_, head)
    rows = []
    for spelling, text, count, source, where in resolver.spellings.uses(type_, [head, *merges]):
        origin, score = merges[spelling][1:] if spelling in merges else ("name" if text == head else "spelling", 1.0)
        rows.append({"text": text, "origin": origin, "score": score, "count": count, "source": source, "where": where})
    return rows
