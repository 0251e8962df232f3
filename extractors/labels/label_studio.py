"""A task of a Label Studio export: JSON, in today's layout or 2020's, or JSON-MIN."""

from collections.abc import Hashable, Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from extractors.labels.drafts import Draft, Item, Note, Span, fault
from graph.records import Passage, Problem

UNNAMED_RELATION = "related_to"
UNFINISHED = Note("a task has no finished annotation, and is left out")
EXPORT_FIELDS = ("annotator", "created_at", "updated_at")


class _Value(BaseModel):
    start: int
    end: int
    labels: list[str] = Field(min_length=1)
    text: str | None = None


class _Result(BaseModel):
    type: str
    id: str | None = None
    value: dict[str, Any] = {}
    from_id: str = ""
    to_id: str = ""
    direction: str = "right"
    labels: list[str] | None = None


class _Annotation(BaseModel):
    result: list[_Result] = []
    was_cancelled: bool = Field(False, validation_alias=AliasChoices("was_cancelled", "skipped"))
    ground_truth: bool = False


class Task(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = Field([], validation_alias=AliasChoices("annotations", "completions"))

    def items(self, where: str) -> Iterator[Item]:
        done = sorted((a for a in self.annotations if not a.was_cancelled), key=lambda a: a.ground_truth)
        if not done:
            yield UNFINISHED
            return
        if len(done) > 1:
            yield Note("a task has several annotations, of which the ground truth, or else the last, is read")
        values: dict[Hashable, _Value] = {}
        relations: list[tuple[Hashable, Hashable, str]] = []
        for number, result in enumerate(done[-1].result):
            if result.type == "labels":
                key = result.id if result.id and result.id not in values else number
                values[key] = _Value.model_validate(result.value)
            elif result.type == "relation":
                ahead, back = (result.from_id, result.to_id), (result.to_id, result.from_id)
                ways = {"left": [back], "bi": [ahead, back]}.get(result.direction, [ahead])
                relations += [(*way, label) for way in ways for label in result.labels or [UNNAMED_RELATION]]
            else:
                yield Note(f"a result of type {result.type} is not learned")
        yield _draft(where, self.data, values, relations)


class ShortTask(BaseModel):
    """JSON-MIN: the data's fields beside a list of spans, named as the project names it."""

    model_config = ConfigDict(extra="allow")

    annotation_id: int | str | None

    def items(self, where: str) -> Iterator[Item]:
        fields = {key: value for key, value in (self.model_extra or {}).items() if key not in EXPORT_FIELDS}
        if not self.annotation_id:
            yield UNFINISHED
            return
        lists = (value for value in fields.values() if isinstance(value, list))
        spans = [_Value.model_validate(v) for each in lists for v in each if isinstance(v, dict) and "start" in v]
        yield _draft(where, fields, dict(enumerate(spans)), [])


def _draft(
    where: str, data: dict[str, Any], values: dict[Hashable, _Value], relations: list[tuple[Hashable, Hashable, str]]
) -> Draft | Problem:
    """The export does not say which field was shown: take the one that the spans fit, then `text`, then the longest."""
    spans: dict[Hashable, Span] = {
        (key, number) if number else key: Span(value.start, value.end, label, value.text)
        for key, value in values.items()
        for number, label in enumerate(value.labels)
    }
    fields = [(name, text) for name, text in data.items() if isinstance(text, str)]
    if not fields:
        return Problem(where, "the task's data holds no text")

    def fit(field: tuple[str, str]) -> tuple[int, bool, int]:
        name, text = field
        return sum(not fault(_fitted(span, text), text) for span in spans.values()), name == "text", len(text)

    _, text = max(fields, key=fit)
    return Draft(where, Passage(text), {key: _fitted(span, text) for key, span in spans.items()}, relations)


def _fitted(span: Span, text: str) -> Span:
    """Some versions count in UTF-16 units, as the browser does, and all write a line break in a span as `\\n`."""
    if span.text and "\n" in text[span.start : span.end]:
        span = span._replace(text=span.text.replace("\\n", "\n"))
    if not fault(span, text):
        return span
    units = text.encode("utf-16-le")
    start, end = (len(units[: 2 * edge].decode("utf-16-le", "ignore")) for edge in span[:2])
    moved = span._replace(start=start, end=end)
    return span if span.text is None or fault(moved, text) else moved
