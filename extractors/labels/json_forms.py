"""One JSON record in any of the forms that we know, told apart by its keys."""

from collections.abc import Hashable, Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from extractors.labels import label_studio
from extractors.labels.drafts import Draft, Item, Span
from extractors.labels.tokens import joined, tagged
from graph.records import Passage, Problem


def _called(*names: str, **default: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **default)


class _Span(BaseModel):
    id: int | str | None = None
    start: int = _called("start", "start_offset")
    end: int = _called("end", "end_offset")
    label: str = _called("label", "type")
    text: str | None = None


class _Relation(BaseModel):
    head: int | str = _called("head", "from_id")
    tail: int | str = _called("tail", "to_id")
    label: str = _called("label", "type")


class Text(BaseModel):
    text: str = _called("text", "data")
    role: str = "text"


class _Spans(Text):
    """Ours, and doccano's with relations."""

    mentions: list[_Span] = _called("mentions", "entities")
    relations: list[_Relation] = []

    def items(self, where: str) -> Iterator[Item]:
        spans: dict[Hashable, Span] = {
            n if s.id is None else s.id: Span(s.start, s.end, s.label, s.text) for n, s in enumerate(self.mentions)
        }
        if len(spans) < len(self.mentions):
            yield Problem(where, "two mentions have one id")
        yield Draft(where, Passage(self.text, self.role), spans, [(r.head, r.tail, r.label) for r in self.relations])


class _Doccano(Text):
    label: list[tuple[int, int, str]] = _called("label", "labels", "entities")

    def items(self, where: str) -> Iterator[Item]:
        yield Draft(where, Passage(self.text, self.role), {span: Span(*span) for span in self.label})


class _Tags(BaseModel):
    tokens: list[str] | str = _called("tokens", "text")
    tags: list[str] = _called("labels", "tags", "ner_tags", "label")

    def items(self, where: str) -> Iterator[Item]:
        if len(self.tokens) == len(self.tags):
            yield from tagged(self.tokens, self.tags, [where] * len(self.tags))
        else:
            yield Problem(where, f"there are {len(self.tokens)} tokens and {len(self.tags)} tags")


class _TokenSpans(BaseModel):
    """SpERT's form, in which offsets count tokens."""

    tokens: list[str]
    entities: list[_Span]
    relations: list[_Relation] = []

    def items(self, where: str) -> Iterator[Item]:
        text, edges = joined(self.tokens)
        if bad := [s for s in self.entities if not 0 <= s.start < s.end <= len(edges)]:
            yield Problem(where, f"span {bad[0].start}-{bad[0].end} is empty or outside the {len(edges)} tokens")
            return
        spans = [Span(edges[s.start][0], edges[s.end - 1][1], s.label) for s in self.entities]
        yield Draft(where, Passage(text), dict(enumerate(spans)), [(r.head, r.tail, r.label) for r in self.relations])


class _End(BaseModel):
    name: str
    pos: tuple[int, int]
    type: str | None = None


class _Triple(BaseModel):
    h: _End
    t: _End
    relation: str


class _Triples(Text):
    """OpenNRE's heads and tails. Those with no type are typed by their side."""

    spo_list: list[_Triple]

    def items(self, where: str) -> Iterator[Item]:
        relations = [
            (
                Span(*x.h.pos, x.h.type or "Subject", x.h.name),
                Span(*x.t.pos, x.t.type or "Object", x.t.name),
                x.relation,
            )
            for x in self.spo_list
        ]
        yield Draft(where, Passage(self.text, self.role), {span: span for r in relations for span in r[:2]}, relations)


def labelled(record: Any, where: str) -> Iterator[Item]:
    try:
        yield from _form(record).model_validate(record).items(where)
    except ValidationError as error:
        yield from problems(error, where)


def unlabelled(record: Any, where: str) -> Iterator[Item]:
    try:
        line = Text.model_validate(record)
        yield Draft(where, Passage(line.text, line.role), {})
    except ValidationError as error:
        yield from problems(error, where)


def problems(error: ValidationError, where: str) -> Iterator[Problem]:
    for item in error.errors():
        reason = "should be a JSON object" if item["type"] == "model_type" else item["msg"]
        yield Problem(where, f"{'.'.join(map(str, item['loc']))} {reason}".strip())


def _form(record: Any) -> Any:
    if not isinstance(record, dict) or "mentions" in record:
        return _Spans
    if isinstance(record.get("data"), dict):
        return label_studio.Task
    if "annotation_id" in record:
        return label_studio.ShortTask
    if "spo_list" in record:
        return _Triples
    listed = next((record[key] for key in ("entities", "label", "labels", "tags", "ner_tags") if key in record), None)
    first = listed[0] if isinstance(listed, list) and listed else None
    if "entities" in record and not isinstance(first, list):
        return _TokenSpans if "tokens" in record else _Spans
    if listed is None:
        return _Spans
    is_tagged = isinstance(first, str) or "tokens" in record or isinstance(record.get("text"), list)
    return _Tags if is_tagged else _Doccano
