"""A traceability matrix on a sheet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from xlsxwriter import Workbook

EXCEL_COLUMNS = 16_384
MARK = "●"
LEGEND = f"{MARK} 已知 known\n0.00 建议及得分 proposed, with its score"


class Entry(NamedTuple):
    left: str
    right: str
    status: str
    score: float
    reason: str


def add_matrix(book: Workbook, title: str, lefts: Sequence[str], entries: Sequence[Entry]) -> None:
    """A row for each left name, and a column for each right one that has an entry. Past Excel's width it goes on."""
    edged = {"border": 1, "border_color": "#D0D7DE"}
    heading = book.add_format(edged | {"bold": True, "bg_color": "#DDE6F0", "rotation": 90, "align": "center"})
    side = book.add_format(edged | {"bg_color": "#DDE6F0", "text_wrap": True})
    known = book.add_format(edged | {"align": "center", "bg_color": "#C6E7CE"})
    proposed = book.add_format(edged | {"align": "center", "bg_color": "#FFF0C2", "num_format": "0.00"})
    by_left = defaultdict(list)
    for entry in entries:
        by_left[entry.left].append(entry)
    lefts = list(dict.fromkeys(lefts))
    rights = list(dict.fromkeys(entry.right for left in lefts for entry in by_left[left]))
    for number, at in enumerate(range(0, len(rights) or 1, EXCEL_COLUMNS - 1), 1):
        columns = {right: column for column, right in enumerate(rights[at : at + EXCEL_COLUMNS - 1], 1)}
        sheet = book.add_worksheet(title[:31] if number == 1 else f"{title[:24]} ({number})")
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.set_column(0, 0, 40)
        sheet.set_column(1, max(1, len(columns)), 4.6)
        sheet.set_row(0, 170)
        sheet.write_string(0, 0, LEGEND, side)
        for right, column in columns.items():
            sheet.write_string(0, column, right, heading)
        for row, left in enumerate(lefts, 1):
            sheet.write_string(row, 0, left, side)
            for entry in (entry for entry in by_left[left] if entry.right in columns):
                if entry.status == "proposed":
                    sheet.write_number(row, columns[entry.right], entry.score, proposed)
                else:
                    sheet.write_string(row, columns[entry.right], MARK, known)
