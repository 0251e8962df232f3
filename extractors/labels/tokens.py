"""Tokens with a tag each: CoNLL files, and lists in JSON."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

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
                rows.append((columns[0] if columns and line[:2] != " \t" else line[0], tag, f"line {number}"))
            else:
                yield Problem(f"line {number}", f"expected a character and a tag such as B-Cause or O, found {line!r}")
        if rows:
            tokens, tags, places = zip(*rows, strict=True)
            yield from tagged(tokens, tags, places)


def tagged(tokens: Sequence[str], tags: Sequence[str], places: Sequence[str], original: str = "") -> Iterator[Item]:
    """BIO, BMEO or BMES. A stray I opens a mention, as in IOB1, and so does the rest of one cut by a sentence break."""
    text, edges = joined(tokens, original)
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


def joined(tokens: Sequence[str], original: str = "") -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's slice: in the original if they spell it, else with spaces if most are such words."""
    if original and "".join(original.split()) == "".join(tokens) and all(tokens):
        visible = [place for place, character in enumerate(original) if not character.isspace()]
        return original, [
            (visible[a], visible[b - 1] + 1) for a, b in pairwise(accumulate(map(len, tokens), initial=0))
        ]
    wide = [any(c.isalpha() and unicodedata.east_asian_width(c) == "W" for c in token) for token in tokens]
    words = sum(len(token) > 1 and not is_wide for token, is_wide in zip(tokens, wide, strict=True))
    is_spaced = words > 2 * sum(wide)
    starts = accumulate((len(token) + is_spaced for token in tokens), initial=0)
    edges = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return (" " * is_spaced).join(tokens), edges
