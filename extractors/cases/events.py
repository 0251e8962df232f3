"""Telling a record's events apart, and giving each mention to the event that it is about."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from extractors.cases.rules import CaseRules
from extractors.fields import Segment
from graph.records import Mention

Read = Callable[[str, str], tuple[str, tuple[str, ...], str]]
"""From a type and a written name: its standard spelling, its classes, and its owner's type if it is numbered."""

SENTENCE_ENDS = "。;!?\n"
SENTENCE_END = re.compile(f"[{SENTENCE_ENDS}]")
CLAUSE_END = re.compile(f"[,{SENTENCE_ENDS}]")
ITEM_START = re.compile(r"[①-⑳]|(?:^|(?<=[\s。;,]))\(?\d[.、)](?!\d)")
DESIGNATOR = re.compile(r"[A-Z0-9][A-Z0-9-]*")
SMALL_NUMBERS = {word: number for number, word in enumerate("一二三四五六七八九十", 1)} | {"两": 2}
# Bounds what one mention looks back over, in text and in events, so that cost stays linear in a very long cell.
REACH = 300
RECENT = 50


class Span(NamedTuple):
    """A mention with its passage, which is also given folded."""

    segment: Segment
    folded: str
    start: int
    end: int
    label: str
    score: float = 1.0

    @property
    def text(self) -> str:
        return self.segment.text[self.start : self.end]

    @property
    def sentence_start(self) -> int:
        floor = max(0, self.start - REACH)
        return max(floor, *(self.folded.rfind(mark, floor, self.start) + 1 for mark in SENTENCE_ENDS))


@dataclass(slots=True, eq=False)
class Event:
    spans: list[Span] = field(default_factory=list)
    sites: list[Span] = field(default_factory=list)
    context: dict[str, list[Span]] = field(default_factory=dict)
    """Stations, trainsets and the like, found by pattern."""
    symptoms: set[str] = field(default_factory=set)
    is_handled: bool = False
    occurrences: int = 1


class Timeline:
    """Walks one record's passages in order."""

    def __init__(self, rules: CaseRules, read: Read) -> None:
        self._rules, self._read = rules, read
        self._current = Event()
        self.events = [self._current]
        self.outside: list[Span] = []
        # The last account, the first event that it told of, and whether inline causes or measures have followed it.
        self._account: Segment | None = None
        self._told_from = 0
        self._is_answered = False

    def lead(self, segment: Segment, folded: str, mentions: Sequence[Mention], context: list[Span]) -> None:
        """A passage in which events can start. `context` is in reverse order, and is used up."""
        rules = self._rules
        sites: list[Span] = []
        previous = 0
        spans = list(self._real(segment, folded, mentions))
        last = self._account
        is_next_report = self._is_answered and last and (last.field, last.role) == (segment.field, segment.role)
        if is_next_report and self._current.symptoms and any(span.label == rules.symptom for span in spans):
            self._told_from, self._current = len(self.events), Event()
            self.events.append(self._current)
        self._account, self._is_answered = segment, False
        for span in spans:
            if span.label == rules.site:
                if sites and SENTENCE_END.search(folded, sites[-1].end, span.start):
                    self._leave(sites)
                sites.append(span)
                continue
            near = []
            if span.label == rules.symptom or self._current.symptoms:
                while context and context[-1].start < span.end:
                    near.append(context.pop())
            if span.label == rules.symptom:
                self._symptom(span, sites, near, folded[previous : (sites[0] if sites else span).start])
                sites = []
            else:
                self._leave(sites)
                event = self._named_in(span) or self._current
                self._add(event, span, self._incidental(near))
                event.is_handled = event.is_handled or span.label != rules.cause
            previous = span.end
        self._leave(sites)
        self._add_context(self._current, self._incidental(context))

    def follow(self, segment: Segment, folded: str, mentions: Sequence[Mention], context: list[Span]) -> None:
        """A cause or measure. It speaks of every event of its account, unless it names one or lists one each."""
        self._is_answered = self._account is not None and self._account.field == segment.field
        rules, events = self._rules, self.events[self._told_from if self._is_answered else 0 :]
        items = self._items(folded, len(events)) if len(events) > 1 else []
        chosen = events[-RECENT:]
        spans = list(self._real(segment, folded, mentions))
        lacking = {rules.site: not events[0].sites, rules.symptom: not events[0].symptoms}
        for span in spans:
            if len(events) > 1:
                item = [event for event, start in zip(events, items, strict=False) if start <= span.start][-1:]
                chosen = [named] if (named := self._named_in(span)) else item or chosen
            if span.label not in lacking:
                for event in chosen:
                    event.spans.append(span)
            elif lacking[span.label] and len(events) == 1:
                self._add(events[0], span, [])
            else:
                # The symptom told again, in other words: counting it would count the fault under two names.
                self.outside.append(span)
        if len(events) == 1:
            self._add_context(events[0], self._incidental(context))

    def _incidental(self, context: list[Span]) -> list[Span]:
        """Away from a symptom, a code still belongs to the event. A station or trainset may only be passed."""
        return [item for item in context if item.label not in (self._rules.place, self._rules.subject)]

    def _real(self, segment: Segment, folded: str, mentions: Sequence[Mention]) -> Iterator[Span]:
        rules = self._rules
        stretches = rules.unreal.finditer(folded)
        unreal = next(stretches, None)
        for start, end, label, score in mentions:
            span = Span(segment, folded, start, end, label, score)
            while unreal and unreal.end() <= start:
                unreal = next(stretches, None)
            # A mention that starts with the denial is itself what was seen: 未触发, 未再出现.
            finding = end if label == rules.site else start if label in (rules.symptom, rules.cause) else None
            if (unreal and unreal.start() < start) or (finding is not None and rules.healthy.match(folded, finding)):
                self.outside.append(span)
            else:
                yield span

    def _leave(self, sites: list[Span]) -> None:
        """Equipment named with no symptom after it is the site only of an event that has none."""
        for site in sites:
            if self._current.sites:
                self.outside.append(site)
            else:
                self._add(self._current, site, [])
        sites.clear()

    def _symptom(self, span: Span, sites: list[Span], near: list[Span], gap: str) -> None:
        event = self._current
        if event.symptoms:
            former, event = event, self._event_for(sites, near, gap)
            if not event.spans:
                self.events.append(event)
                # In "…；因X导致2号道岔无表示", the cause was read before its event began.
                start = span.sentence_start
                while (last := former.spans[-1]).label == self._rules.cause and last.segment is span.segment:
                    if last.start < start or not (
                        self._rules.consequence.search(gap) or former.spans[-2].start < start
                    ):
                        break
                    event.spans.insert(0, former.spans.pop())
            elif self._is_repeat(event, span, near, gap):
                event.occurrences += 1
            self._current = event
        for times in self._rules.times.finditer(span.folded, max(0, span.start - 6), span.end + 6):
            if not CLAUSE_END.search(span.folded, min(times.end(), span.end), max(times.start(), span.start)):
                event.occurrences = max(event.occurrences, SMALL_NUMBERS.get(times[1]) or int(times[1]))
        for site in sites:
            self._add(event, site, [])
        self._add(event, span, near)

    def _is_repeat(self, event: Event, span: Span, near: list[Span], gap: str) -> bool:
        if not (
            near or self._rules.again.search(gap) or self._rules.again.search(span.folded, span.start - 4, span.start)
        ):
            return False
        name = self._read(span.label, span.text)[0]
        first = next(other for other in event.spans if other.label == span.label)
        return first.segment is span.segment and self._read(span.label, first.text)[0] == name

    def _event_for(self, sites: list[Span], near: list[Span], gap: str) -> Event:
        """The event that a further symptom belongs to: the current one, an earlier one, or a new one."""
        rules, current = self._rules, self._current
        if self._differs(current, near, rules.subject) and not rules.consequence.search(gap):
            earlier = (e for e in self.events[-RECENT:] if rules.subject in e.context)
            return next((e for e in earlier if not self._differs(e, near, rules.subject)), None) or Event()
        is_another = bool(rules.another.search(gap))
        if not sites:
            return Event() if is_another and current.is_handled else current

        name, classes, owner = self._read(rules.site, sites[0].text)
        for event in (current, *self.events[-RECENT:]):
            is_same = any(_same_item(name, self._read(rules.site, site.text)[0]) for site in event.sites)
            if is_same and not (owner and self._differs(event, near, rules.place)):
                return event
        is_new_sentence = bool(SENTENCE_END.search(gap))
        is_next_item = is_another or ";" in gap or "\n" in gap or bool(ITEM_START.search(gap, 1))
        if not current.sites:
            return Event() if current.is_handled and (is_another or (owner and is_new_sentence)) else current
        _, their_classes, their_owner = self._read(rules.site, current.sites[0].text)
        if owner and their_owner and classes[:1] == their_classes[:1]:
            return Event()
        if rules.consequence.search(gap) and not (current.is_handled and is_next_item):
            return current
        is_other_kind = classes[-1:] != their_classes[-1:]
        if is_next_item:
            return Event() if owner or is_other_kind or current.is_handled else current
        return Event() if current.is_handled and classes and is_other_kind and (owner or is_new_sentence) else current

    def _differs(self, event: Event, near: list[Span], type_: str) -> bool:
        mine = {self._read(type_, span.text)[0] for span in near if span.label == type_}
        theirs = {self._read(type_, span.text)[0] for span in event.context.get(type_, ())[-RECENT:]} if mine else ()
        return bool(theirs) and mine.isdisjoint(theirs)

    def _named_in(self, span: Span) -> Event | None:
        """The event whose equipment or trainset the mention's sentence named last."""
        if len(self.events) == 1:
            return None
        text = span.folded[span.sentence_start : span.end]
        last, named = -1, None
        for event in self.events[-RECENT:]:
            for item in (*event.sites[:RECENT], *event.context.get(self._rules.subject, ())[:RECENT]):
                name = item.folded[item.start : item.end]
                for word in DESIGNATOR.findall(name) or [name]:
                    at = _last_whole(text, word, is_site=item.label == self._rules.site)
                    if at > last or (at == last >= 0 and event is self._current):
                        last, named = at, event
        return named

    def _items(self, folded: str, count: int) -> list[int]:
        """Where each event's item starts, if the cell lists exactly one for each."""
        numbered = [match.start() for match in ITEM_START.finditer(folded)]
        parts = [match.start() for match in re.finditer(r"[^;\n]+", folded) if match[0].strip("。 ")]
        return next((starts for starts in (numbered, parts) if len(starts) == count), [])

    def _add(self, event: Event, span: Span, context: list[Span]) -> None:
        event.spans.append(span)
        if span.label == self._rules.site:
            event.sites.append(span)
        elif span.label == self._rules.symptom:
            event.symptoms.add(span.text)
        self._add_context(event, context)

    @staticmethod
    def _add_context(event: Event, context: list[Span]) -> None:
        for item in context:
            event.context.setdefault(item.label, []).append(item)


def _same_item(a: str, b: str) -> bool:
    """7号道岔 is one of 5/7号道岔, and 道岔 is either told again."""
    numbers = set(DESIGNATOR.findall(a)), set(DESIGNATOR.findall(b))
    if not (numbers[0] and numbers[1]):
        return b.endswith(a)
    return a[-2:] == b[-2:] and (numbers[0] <= numbers[1] or numbers[1] <= numbers[0])


def _last_whole(text: str, word: str, *, is_site: bool) -> int:
    """The last place of a designator that is no part of a longer one, a time or a measurement."""
    if word not in text:
        return -1
    after = "(?=[号#/道])" if is_site and word.isdigit() else "(?![A-Z0-9])"
    return max((m.start() for m in re.finditer(f"(?<![A-Z0-9]){re.escape(word)}{after}", text)), default=-1)
