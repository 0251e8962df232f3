"""A record's cells as passages to tag, and as values: by their column, or by an inline field such as `故障原因：`."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from extractors.times import MOMENT
from graph.folding import fold, normalise
from graph.records import Record
from graph.settings import Settings

VALUE_END = re.compile(r"[。;,\n]|\s{2}|\s(?!\d)|$")
SENTENCE_END = re.compile(r"[。\n]|$")
RUN_ON = 5
BLANK = " \t\r\n\u3000"


class Column(Settings):
    """One role that a column or inline field can have."""

    kind: Literal["text", "date", "duration", "property", "entity", "other"]
    headers: list[str]
    type: str = ""
    """The entity type of an `entity` column."""
    is_sentence: bool = False
    """Whether the value of such an inline field runs past commas."""
    separator: re.Pattern[str] | None = None
    """Between several entities in one cell."""
    pattern: re.Pattern[str] | None = None
    """Where an entity or duration is also found in running text: the last group that matches."""

    def spans(self, folded: str) -> list[tuple[int, int]]:
        """Of a cell's parts, between its separators."""
        cuts = [edge for match in self.separator.finditer(folded) for edge in match.span()] if self.separator else []
        edges = [0, *cuts, len(folded)]
        return list(zip(edges[::2], edges[1::2], strict=True))


class Segment(NamedTuple):
    """A stretch of one cell."""

    field: str
    offset: int
    role: str
    text: str


class Splitter:
    def __init__(self, columns: Mapping[str, Column], *, inline: bool = True) -> None:
        """Without `inline`, a text cell is always one passage."""
        self._is_text = {role: column.kind == "text" for role, column in columns.items()}
        forms = {role: MOMENT if column.kind == "date" else column.pattern for role, column in columns.items()}
        self._sentences = {role for role, column in columns.items() if column.is_sentence}
        self._forms = {role: form for role, form in forms.items() if form}
        self._roles = {normalise(header): role for role, column in columns.items() for header in column.headers}
        self._roles = self._roles if inline else {}
        names = [re.escape(name) for name in sorted(self._roles, key=len, reverse=True) if not name.isascii()]
        long, every = ("|".join(group) or "(?!)" for group in ([name for name in names if len(name) > 3], names))
        # A short name counts only at the start of a phrase: 恢复时间: is not the field 时间.
        self._marker = re.compile(rf"【({every})】:?|(?<![\u4e00-\u9fff])({every}) ?:|({long}) ?:")

    def text_fields(self, record: Record) -> list[str]:
        return [field for field, role in record.layout if self._is_text.get(role) and field in record.cells]

    def split(self, record: Record) -> tuple[list[Segment], list[Segment]]:
        """Passages, then values. A column's value comes before an inline field's."""
        passages: list[Segment] = []
        values: list[Segment] = []
        inline: list[Segment] = []
        for field, role in record.layout:
            text = record.cells.get(field)
            if not text:
                continue
            if not self._is_text.get(role):
                values.append(_trimmed(field, role, text, 0, len(text)))
            elif "：" in text or "】" in text or ":" in text:
                for segment in self._inline(field, role, text):
                    (passages if self._is_text[segment.role] else inline).append(segment)
            else:
                passages.append(Segment(field, 0, role, text))
        return passages, values + inline

    def split_text(self, text: str, role: str) -> list[Segment]:
        """The passages of a text that stands alone. One whose role is not ours stays whole."""
        if not self._is_text.get(role):
            return [Segment("text", 0, role, text)]
        return self.split(Record("", {"text": text}, (("text", role),), {}))[0]

    def _inline(self, field: str, role: str, text: str) -> list[Segment]:
        folded = fold(text)
        markers = list(self._marker.finditer(folded))
        if not markers:
            return [Segment(field, 0, role, text)]
        edges = [marker.start() for marker in markers] + [len(text)]
        segments = [_trimmed(field, role, text, 0, edges[0])]
        for marker, end in zip(markers, edges[1:], strict=True):
            named, start = self._roles[marker[marker.lastindex or 0]], marker.end()
            if self._is_text[named]:
                role = named
            else:
                # A value ends with its phrase, and what follows is running text again.
                start = _trimmed(field, named, text, start, end).offset
                stop, after = self._value_end(named, folded, start, end)
                segments.append(_trimmed(field, named, text, start, stop))
                start = after
            segments.append(_trimmed(field, role, text, start, end))
        return [segment for segment in segments if segment.text]

    def _value_end(self, role: str, folded: str, start: int, end: int) -> tuple[int, int]:
        """Where a value stops and where text resumes. A date or station may run straight into the account."""
        phrase = (SENTENCE_END if role in self._sentences else VALUE_END).search(folded, start, end)
        assert phrase is not None
        form = self._forms.get(role)
        if form and (value := form.match(folded, start, end)) and value.end() + RUN_ON <= phrase.start():
            return value.end(), value.end()
        return phrase.span()


def _trimmed(field: str, role: str, text: str, start: int, end: int) -> Segment:
    part = text[start:end].lstrip(BLANK)
    return Segment(field, end - len(part), role, part.rstrip(BLANK))
