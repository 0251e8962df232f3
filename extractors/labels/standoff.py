"""`.ann` files: brat's offsets into a text beside them, or YEDDA's marks within the text."""

import re
from collections.abc import Hashable, Iterator
from itertools import pairwise

from extractors.labels.drafts import Draft, Item, Note, Span, fault
from graph.files import numbered_lines
from graph.records import Passage, Problem

BRAT_LINE = re.compile(r"(?:[TREAMN#]\d+|\*)\t")
BRAT_SPAN = re.compile(r"(T\d+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
BRAT_RELATION = re.compile(r"R\d+\t(\S+) [^:\s]+:(\S+) [^:\s]+:(\S+)\s*")
YEDDA_MARK = re.compile(r"(\[[@$])|#([^#*\[\]]+)\*\]")


def is_brat(content: str) -> bool:
    return not content.strip() or bool(BRAT_LINE.match(content.lstrip()))


def brat(content: str, text: str) -> Iterator[Item]:
    """A document is one record. Git and editors change its line ends, so the form that the offsets fit is read."""
    if not content.strip():
        yield Note("a document has no labels yet, and is left out")
        return
    forms = dict.fromkeys([text, text.replace("\r\n", "\n")])
    yield from min((list(_brat(content, form)) for form in forms), key=lambda x: sum(type(i) is Problem for i in x))


def _brat(content: str, text: str) -> Iterator[Item]:
    spans: dict[Hashable, Span] = {}
    relations: list[tuple[Hashable, Hashable, str]] = []
    groups = []
    for number, line in numbered_lines(content):
        where = f"line {number}"
        if match := BRAT_SPAN.fullmatch(line):
            key, label, offsets, written = match.groups()
            parts = sorted((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
            spans[key] = span = Span(parts[0][0], parts[-1][1], label, where=where)
            if " ".join(text[start:end] for start, end in parts).split() != written.split():
                yield Problem(where, fault(span._replace(text=written), text) or f"{offsets} is not {written!r}")
            elif any(text[a[1] : b[0]].strip() for a, b in pairwise(parts)):
                yield Note("a mention in several pieces is read with the text between them")
        elif match := BRAT_RELATION.fullmatch(line):
            relations.append((match[2], match[3], match[1]))
        elif line.startswith("*\t") and len(line.split()) > 3:
            groups.append(line.split()[1:])
        elif BRAT_LINE.match(line) and line[0] in "EAMN#":
            yield Note("an event, attribute or comment is not learned")
        elif line.strip():
            yield Problem(where, f"expected a brat line such as 'T1<tab>Cause 0 4<tab>text', found {line!r}")
    for label, *keys in groups:
        in_order = sorted(set(keys), key=lambda key: spans[key][:2] if key in spans else (0, 0))
        relations += [(head, tail, label) for head, tail in pairwise(in_order)]
    yield Draft("", Passage(text), spans, [r for r in relations if not any(str(k).startswith("E") for k in r[:2])])


def yedda(content: str) -> Iterator[Item]:
    """A line is one record. `[@text#Label*]` is a mention, and so is a suggestion left standing, `[$text#Label*]`."""
    for number, line in numbered_lines(content):
        text, at = "", 0
        opened: list[int] = []
        spans = []
        for mark in YEDDA_MARK.finditer(line):
            text, at = text + line[at : mark.start()], mark.end()
            if mark[1]:
                opened.append(len(text))
            elif opened:
                spans.append(Span(opened.pop(), len(text), mark[2]))
            else:
                yield Problem(f"line {number}", f"{mark[0]} closes no [@")
        if opened:
            yield Problem(f"line {number}", "a [@ is not closed by #Label*]")
        yield Draft(f"line {number}", Passage(text + line[at:]), dict(enumerate(spans)))
