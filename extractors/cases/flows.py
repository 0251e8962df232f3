"""A row of an architecture's table as a data flow, an allocation or a listed element. Nothing is tagged."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from extractors.fields import Column
from graph.folding import fold, normalise
from graph.records import Case, Link, Name, Properties, Record, Relation
from graph.settings import Identifier, Settings

MAPS_TO = "MAPS_TO"
CARRIES, SENT_BY, RECEIVED_BY, INVOLVES = "CARRIES", "SENT_BY", "RECEIVED_BY", "INVOLVES"
ENDS = {"source": SENT_BY, "target": RECEIVED_BY}
LISTED, ASSUMED = "listed", "assumed"
"""Flags of a link: the element stands alone in its row; the table does not give its view."""
VIEW = "view"
"""The key, among a record's values, of the view that its sheet or file is named for."""
MOST_ELEMENTS = 200


class FlowRules(Settings):
    kind: Identifier
    function: str
    logical: str
    physical: str
    views: dict[str, re.Pattern[str]]
    """For each of those three types, the words that name its view."""
    to_function: re.Pattern[str]
    from_function: re.Pattern[str]
    """What a direction column says."""

    @property
    def order(self) -> list[str]:
        """A mapping runs from the earlier view to the later."""
        return [self.function, self.logical, self.physical]

    def view_of(self, cell: str) -> str | None:
        return next((type_ for type_, words in self.views.items() if words.fullmatch(_bare(cell))), None)

    def view_in(self, title: str) -> str | None:
        """The only one that a header, or the name of a sheet or file, speaks of."""
        found = [type_ for type_, words in self.views.items() if words.search(_bare(title))]
        return found[0] if len(found) == 1 else None


class Flows:
    def __init__(self, rules: FlowRules, columns: Mapping[str, Column], blanks: Collection[str]) -> None:
        self.rules, self._columns, self._blanks = rules, columns, blanks
        self._types = {"function": rules.function, "flow": rules.logical, "physical": rules.physical}

    def build(self, record: Record, views: Mapping[str, str]) -> tuple[list[Case], list[Link]]:
        """`views` gives, by normalised name, those that other rows give for a sender or receiver that has none."""
        try:
            links = self.links(record, views)
        except ValueError:
            return [], []
        if len({link.field for link in links}) == 1:
            is_list = not any(role in ENDS for _, role in record.layout)
            return [], [x._replace(role="MENTIONS", flags={LISTED: True} if is_list else x.flags) for x in links]
        if not any(link.role in (CARRIES, SENT_BY, RECEIVED_BY) for link in links):
            return [], [link._replace(role="MENTIONS") for link in links]
        scenario = self.cell(record, "scenario")
        return [Case(self.rules.kind, {"scenario": scenario} if scenario else {})], [x._replace(case=1) for x in links]

    def mappings(self, links: list[Link]) -> Iterator[tuple[Relation, Properties]]:
        """Elements of different views in one row map to each other."""
        order = self.rules.order
        for one, other in combinations(sorted(range(len(links)), key=lambda n: order.index(links[n].name.type)), 2):
            if links[one].name.type != links[other].name.type:
                kind = "exchange" if links[one].case else "allocation"
                yield Relation(one, other, MAPS_TO), {"kind": kind, "status": "declared"}

    def links(self, record: Record, views: Mapping[str, str]) -> list[Link]:
        """Raises ValueError if the view of an element cannot be told."""
        links = []
        for field, role in record.layout:
            if self._columns[role].kind == "text":
                for start, end in self.parts(record.cells.get(field, ""), role):
                    text = record.cells[field][start:end]
                    type_ = self._type(record, field, role)
                    flags = None if type_ else {ASSUMED: True}
                    name = Name(type_ or views.get(normalise(text), self.rules.physical), text)
                    links.append(
                        Link(0, self._role(record, role, name.type), name, field, start, end, 1.0, "column", flags)
                    )
        if len(links) > MOST_ELEMENTS:
            raise ValueError(f"the row names over {MOST_ELEMENTS} elements; split it")
        return links

    def cell(self, record: Record, role: str) -> str:
        cells = (record.cells.get(field, "").strip() for field, own in record.layout if own == role)
        return next((cell for cell in cells if cell and fold(cell) not in self._blanks), "")

    def parts(self, cell: str, role: str) -> Iterator[tuple[int, int]]:
        """The span of each element in a cell."""
        for start, end in self._columns[role].spans(fold(cell)):
            text = cell[start:end].strip()
            if normalise(text) and fold(text) not in self._blanks:
                yield (first := cell.index(text, start)), first + len(text)

    def _type(self, record: Record, field: str, role: str) -> str | None:
        rules = self.rules
        if role in self._types:
            return self._types[role]
        if role in ENDS:
            written = self.cell(record, f"{role}_type")
            if written and not rules.view_of(written):
                raise ValueError(f"the type {written[:40]!r} is not one of {', '.join(rules.order)}")
            return rules.view_of(written) or rules.view_in(field)
        has_ends = any(own in ENDS for _, own in record.layout)
        of_ids = (rules.view_in(header) for header, own in record.layout if own == "code")
        view = rules.view_of(self.cell(record, "view")) or (rules.logical if has_ends else None)
        if view := view or next(filter(None, of_ids), None) or record.values.get(VIEW):
            return view
        header = field.removeprefix("col_")
        raise ValueError(
            f"nothing says what view {header} is of; add a column `view`, name the sheet or file for it, "
            f"or give --column {header}=function, flow or physical"
        )

    def _role(self, record: Record, role: str, type_: str) -> str:
        if role in ENDS or type_ == self.rules.logical:
            return ENDS.get(role, CARRIES)
        direction = _bare(self.cell(record, "direction"))
        for words, sender in (
            (self.rules.to_function, self.rules.physical),
            (self.rules.from_function, self.rules.function),
        ):
            if words.fullmatch(direction):
                return SENT_BY if type_ == sender else RECEIVED_BY
        return INVOLVES


def _bare(text: str) -> str:
    return normalise(text).replace("_", "")
