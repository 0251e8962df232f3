"""Faults that came back on the same equipment."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from graph.store.queries import CaseView
from kg_builder.pack import Pack

REPEAT_DAYS = 30


class Repeat(NamedTuple):
    equipment: str
    place: str
    earlier: CaseView
    later: CaseView
    days: int


def find_repeats(pack: Pack, cases: Sequence[CaseView]) -> Iterator[Repeat]:
    """Each case that follows another row's on the same item within `REPEAT_DAYS`. Cases come oldest first."""
    latest: dict[tuple[str, str, str], CaseView] = {}
    for case in cases:
        if "date" not in case.properties:
            continue
        items = list(_items(pack, case))
        for item in items:
            earlier = latest.get(item)
            if earlier and earlier.key[0] != case.key[0]:
                days = (
                    date.fromisoformat(case.properties["date"]) - date.fromisoformat(earlier.properties["date"])
                ).days
                if days <= REPEAT_DAYS:
                    yield Repeat(item[0], item[1], earlier, case, days)
                    break
        latest.update(dict.fromkeys(items, case))


def _items(pack: Pack, case: CaseView) -> Iterator[tuple[str, str, str]]:
    """What failed and whose it is. Without a number, only the same symptom suggests that it is the same item."""
    symptoms = case.names("SHOWS")
    for part in case.parts.get("AT", ()):
        if "scope" in part.properties:
            yield part.name, part.properties["scope"], ""
        else:
            owner = pack.linker.owner_type("Position", part.name)
            for place in case.names(pack.roles.get(owner, ""))[:1]:
                yield from ((part.name, place, symptom) for symptom in symptoms)
    if "AT" not in case.parts:
        yield from ((symptom, train, symptom) for train in case.names("ON_TRAIN")[:1] for symptom in symptoms)
