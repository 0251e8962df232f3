"""CSV and TSV text as a grid."""

import csv
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from graph.records import Problem
from kg_builder.readers.headers import HEADER_ROWS, HeaderMatcher
from kg_builder.readers.tables import Grid

SEPARATORS = ",\t;|，"
NO_SEPARATOR = "\x1f"

# The reader's own limit on a cell reports the row; this one would lose the rest of the file.
csv.field_size_limit(2**31 - 1)


def delimited_grid(text: str, matcher: HeaderMatcher, problems: list[Problem], separators: str = SEPARATORS) -> Grid:
    """The separator is the one under which the header is best recognised, or else the rows are most alike."""
    lines = list(StringIO(text, newline=""))

    def merit(separator: str) -> tuple[int, int]:
        top = Grid(list(islice(_rows(lines, separator, []), HEADER_ROWS + 1)))
        header = top.find_header(matcher)
        if header:
            return header.score, len(header.names)
        return 0, max(Counter(len(row) for row in top.rows if len(row) > 1).values(), default=0)

    separator = max(separators, key=merit)
    score, width = merit(separator)
    if score and width == 1:
        # With one column there is nothing to separate, and people do not quote its commas.
        separator = NO_SEPARATOR
    return Grid(list(_rows(lines, separator, problems)))


def _rows(lines: list[str], separator: str, problems: list[Problem]) -> Iterator[list[str]]:
    """Strict, so that an unclosed quote costs its own row and does not swallow those after it."""
    start = number = 0
    while start < len(lines):
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter=separator, strict=True, skipinitialspace=True
        )
        done = 0
        try:
            for row in reader:
                done, number = reader.line_num, number + 1
                yield row
            return
        except csv.Error:
            line, start, number = lines[start + done], start + done + 1, number + 1
        if line.count('"') % 2:
            problems.append(Problem(f"row {number}", "not loaded: a quotation mark is never closed"))
            yield []
        else:
            yield next(csv.reader([line], delimiter=separator, quoting=csv.QUOTE_NONE))
