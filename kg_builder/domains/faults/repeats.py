"""Faults that came back on the same equipment."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from graph.store.queries import CaseView

REPEAT_DAYS = 30


class Repeat(NamedTuple):
    equipment: str
    place: str
    earlier: CaseView
    later: CaseView
    days: int


def find_repeats(cases: Sequence[CaseView]) -> Iterator[Repeat]:
    """Each case that follows another row's on the same item within `REPEAT_DAYS`. Cases come oldest first."""
    latest: dict[tuple[str, str], CaseView] = {}
    for case in cases:
        if "date" not in case.properties:
            continue
        items = list(_items(case))
        for item in items:
            earlier = latest.get(item)
            if earlier and earlier.key[0] != case.key[0]:
                days = (
                    date.fromisoformat(case.properties["date"]) - date.fromisoformat(earlier.properties["date"])
                ).days
                if days <= REPEAT_DAYS:
                    yield Repeat(*item, earlier, case, days)
                    break
        latest.update(dict.fromkeys(items, case))


def _items(case: CaseView) -> Iterator[tuple[str, str]]:
    """What failed and whose it is. Equipment with no known station or trainset cannot be told from its like."""
    train, station = case.names("ON_TRAIN")[:1], case.names("AT_STATION")[:1]
    for part in case.parts.get("AT", ()):
        for place in [part.properties["scope"]] if "scope" in part.properties else train or station:
            yield part.name, place
    if train and "AT" not in case.parts:
        yield from ((symptom, train[0]) for symptom in case.names("SHOWS"))
