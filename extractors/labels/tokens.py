"""Tokens with a tag each: CoNLL files, and lists in JSON."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from extractors.labels.drafts import Draft, Item, Note, Span
from graph.files import numbered_lines
from graph.records import Passage, Problem

TAG = re.compile(r"O|([BIMELSUW])[-_](\S.*)", re.IGNORECASE)
CONTINUING, LEFT_OPEN = "IMEL", "BIM"


def conll(content: str) -> Iterator[Item]:
    """A token and its tag on each line, with an empty line between sentences."""
    for is_sentence, lines in groupby(numbered_lines(content), key=lambda line: bool(line[1].strip())):
        rows = []
        for number, line in lines if is_sentence else ():
            *columns, tag = line.split()
            if columns[:1] == ["-DOCSTART-"]:
                continue
            if columns or line[0].isspace():
                rows.append((columns[0] if columns else line[0], tag, f"line {number}"))
            else:
                yield Problem(f"line {number}", f"expected a character and a tag such as B-Cause or O, found {line!r}")
        if rows:
            yield from tagged(*zip(*rows, strict=True))


def tagged(tokens: Sequence[str], tags: Sequence[str], places: Sequence[str]) -> Iterator[Item]:
    """BIO, BMEO or BMES. A stray I opens a mention, as in IOB1, and so does the rest of one cut by a sentence break."""
    text, edges = joined(tokens)
    spans: list[Span] = []
    is_open = False
    for (start, end), tag, where in zip(edges, tags, places, strict=True):
        match = TAG.fullmatch(tag)
        part, label = (match[1].upper(), match[2]) if match and match[1] else ("O", "")
        if not match:
            yield Problem(where, f"expected a character and a tag such as B-Cause or O, found the tag {tag!r}")
        elif part in CONTINUING and is_open and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(end=end)
        elif label:
            spans.append(Span(start, end, label))
            if part == "I" or (part in CONTINUING and not start):
                yield Note("a tag that continues nothing is read as opening a mention")
            elif part in CONTINUING:
                yield Problem(where, f"{tag} continues no {label} mention")
        is_open = part in LEFT_OPEN
    yield Draft(places[0] if places else "", Passage(text), dict(enumerate(spans)))


def joined(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's slice. Words of a language that has spaces get them back."""
    has_words = any(len(token) > 1 for token in tokens)
    is_spaced = has_words and not any(unicodedata.east_asian_width(c) == "W" and c.isalpha() for c in "".join(tokens))
    starts = accumulate((len(token) + is_spaced for token in tokens), initial=0)
    edges = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return (" " * is_spaced).join(tokens), edges
