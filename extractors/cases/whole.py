"""The simplest grouping: a record is one case, of all that it mentions."""

from collections.abc import Collection, Mapping, Sequence

from extractors.cases.events import Span
from extractors.cases.values import column_values, pattern_spans
from extractors.fields import Column, Segment
from graph.folding import fold
from graph.records import Case, Link, Mention, Name, Origin, Record


class WholeRecords:
    def __init__(
        self, kind: str, columns: Mapping[str, Column], roles: Mapping[str, str], blanks: Collection[str]
    ) -> None:
        self._kind, self._columns, self._roles, self._blanks = kind, columns, roles, blanks
        self._patterns = {role: c for role, c in columns.items() if c.kind == "entity" and c.pattern}

    def build(
        self, record: Record, passages: Sequence[Segment], mentions: Sequence[Sequence[Mention]], values: list[Segment]
    ) -> tuple[list[Case], list[Link]]:
        links = []
        for passage, found in zip(passages, mentions, strict=True):
            links += [self._link(Span(passage, "", *mention), "text") for mention in found]
            if self._patterns:
                links += [self._link(s, "rule") for s in pattern_spans(self._patterns, passage, fold(passage.text))]
        properties, entities = column_values(self._columns, self._blanks, record, values)
        links += [self._link(span, "column") for spans in entities.values() for span in spans]
        return [Case(self._kind, properties)] if links else [], links

    def _link(self, span: Span, origin: Origin) -> Link:
        (field, offset, _, text), _, start, end, type_, score = span
        name = Name(type_, text[start:end])
        return Link(1, self._roles[type_], name, field, offset + start, offset + end, score, origin)
