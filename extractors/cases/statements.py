"""The tagger's relations, as relations between a record's links."""

from collections.abc import Callable, Sequence

from extractors.fields import Segment
from graph.records import Example, Link, Relation


def statements(
    passages: Sequence[Segment], found: Sequence[Example], links: Sequence[Link], edge_type: Callable[[str], str]
) -> list[Relation]:
    """Heads and tails are places in `links`. Mentions that are both outside any case, as in a what-if, give none."""
    places = {(x.field, x.start, x.end, x.name.type): place for place, x in enumerate(links) if x.origin == "text"}
    best: dict[tuple[int, int, str], float] = {}
    for (field, offset, _, _), (_, mentions, relations) in zip(passages, found, strict=True):
        own = [places.get((field, offset + m.start, offset + m.end, m.label)) for m in mentions]
        for relation in relations:
            head, tail = own[relation.head], own[relation.tail]
            if head is not None and tail is not None and (links[head].case or links[tail].case):
                key = head, tail, edge_type(relation.label)
                best[key] = max(relation.score, best.get(key, 0.0))
    return [Relation(*key, score) for key, score in best.items()]
