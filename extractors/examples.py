"""Putting examples together and cutting them up, with their relations kept pointing at the right mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from graph.records import Example, Mention, Passage, Relation

Key = TypeVar("Key", bound=Hashable)
Span = tuple[int, int, str]


def assemble(
    passage: Passage, mentions: Mapping[Key, Mention], relations: Iterable[tuple[Key, Key, str, float]] = ()
) -> Example:
    """Sorted, with each span and relation once, at its best score. A relation needs both of its keys."""
    best = {mention[:3]: mention for mention in sorted(mentions.values())}
    places = {span: place for place, span in enumerate(best)}
    linked = sorted(
        Relation(places[mentions[head][:3]], places[mentions[tail][:3]], label, score)
        for head, tail, label, score in relations
        if head in mentions and tail in mentions
    )
    return Example(passage, list(best.values()), tuple({r[:3]: r for r in linked if r.head != r.tail}.values()))


def triples(example: Example, offset: int = 0) -> list[tuple[Span, Span, str, float]]:
    """The relations with their ends as spans."""
    spans = [(m.start + offset, m.end + offset, m.label) for m in example.mentions]
    return [(spans[head], spans[tail], label, score) for head, tail, label, score in example.relations]


def cut_at(example: Example, edges: Sequence[int]) -> Iterator[Example]:
    """The slices between the edges. A mention across one is clipped to each side, and a relation across one is lost."""
    text, role = example.passage
    inside: list[dict[int, Mention]] = [{} for _ in edges[1:]]
    related: list[list[Relation]] = [[] for _ in edges[1:]]
    for place, m in enumerate(example.mentions):
        for n in range(bisect_right(edges, m.start) - 1, bisect_left(edges, m.end)):
            inside[n][place] = m._replace(start=max(m.start - edges[n], 0), end=min(m.end, edges[n + 1]) - edges[n])
    for relation in example.relations:
        related[bisect_right(edges, example.mentions[relation.head].start) - 1].append(relation)
    for (start, end), mentions, relations in zip(pairwise(edges), inside, related, strict=True):
        yield assemble(Passage(text[start:end], role), mentions, relations)


def joined(passage: Passage, parts: Iterable[tuple[int, Example]]) -> Example:
    """Examples that each lie at an offset in the passage, as one."""
    mentions, relations = {}, []
    for offset, part in parts:
        for start, end, label, score in part.mentions:
            mentions[offset + start, offset + end, label] = Mention(offset + start, offset + end, label, score)
        relations += triples(part, offset)
    return assemble(passage, mentions, relations)


def with_short_labels(example: Example, depth: int | None) -> Example:
    """Mention labels such as `State/Undesirable/Failed`, cut to their first parts."""
    if depth is None:
        return example
    short = (m._replace(label="/".join(m.label.split("/")[:depth])) for m in example.mentions)
    return assemble(example.passage, dict(enumerate(short)), example.relations)
