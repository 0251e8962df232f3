"""A labelled text as a file gives it, and the checks that make it an example."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from extractors.examples import assemble
from graph.records import Example, Mention, Passage, Problem


class Span(NamedTuple):
    start: int
    end: int
    label: str
    text: str | None = None
    where: str = ""
    """Where the file has it, if not with its text."""


class Draft(NamedTuple):
    where: str
    passage: Passage
    spans: Mapping[Hashable, Span]
    relations: Sequence[tuple[Hashable, Hashable, str]] = ()
    """Head, tail and label, the first two as keys of `spans`."""


class Note(NamedTuple):
    """Something readable that training does not use as it stands. Like ones are counted together."""

    what: str


Item = Draft | Problem | Note


def checked(draft: Draft) -> Iterator[Example | Problem]:
    text, spans = draft.passage.text, draft.spans
    problems = [Problem(s.where or draft.where, reason) for s in spans.values() if (reason := fault(s, text))]
    for head, tail, label in draft.relations:
        if missing := [key for key in (head, tail) if key not in spans]:
            problems.append(Problem(draft.where, f"the relation {label} names {missing[0]}, which is no mention"))
        elif not label.strip() or spans[head][:3] == spans[tail][:3]:
            problems.append(Problem(draft.where, f"the relation {label!r} needs a name and two different mentions"))
    if problems:
        yield from problems
    elif text.strip():
        mentions = {key: Mention(span.start, span.end, span.label.strip()) for key, span in spans.items()}
        yield assemble(draft.passage, mentions, ((h, t, label.strip(), 1.0) for h, t, label in draft.relations))


def fault(span: Span, text: str) -> str | None:
    name, found = f"span {span.start}-{span.end}", text[span.start : span.end]
    if span.text is not None and found != span.text:
        hint = "; the end must be exclusive" if text[span.start : span.end + 1] == span.text else ""
        return f"{name} is {found!r}, not {span.text!r}{hint}"
    if not 0 <= span.start < span.end <= len(text):
        return f"{name} is empty or outside the text of {len(text)} characters"
    return None if span.label.strip() else f"{name} has no label"
