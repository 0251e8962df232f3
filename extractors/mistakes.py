"""Where a model's mentions and relations differ from the labels, and in what way."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

from extractors.examples import Span, triples
from graph.records import Example

Kind = Literal["missed", "extra", "boundary", "label", "relation missed", "relation extra"]


class Mistake(NamedTuple):
    kind: Kind
    label: str
    wanted: tuple[Span, ...]
    given: tuple[Span, ...]
    score: float | None = None


def mistakes(gold: Example, found: Example, with_relations: bool) -> Iterator[Mistake]:
    """A wrong guess that overlaps a missed mention is one mistake with it: of label if the span is right."""
    wanted, given = {m[:3] for m in gold.mentions}, {m[:3]: m.score for m in found.mentions}
    extra = sorted(given.keys() - wanted)
    longest = max((end - start for start, end, _ in extra), default=0)
    paired: set[Span] = set()
    for span in sorted(wanted - given.keys()):
        around = extra[bisect_left(extra, (span[0] - longest,)) : bisect_left(extra, (span[1],))]
        near = [other for other in around if span[0] < other[1] and other not in paired]
        if guess := min(near, key=lambda other: (other[:2] != span[:2], other[2] != span[2]), default=None):
            paired.add(guess)
            yield Mistake("boundary" if guess[2] == span[2] else "label", span[2], (span,), (guess,), given[guess])
        else:
            yield Mistake("missed", span[2], (span,), ())
    yield from (Mistake("extra", span[2], (), (span,), given[span]) for span in extra if span not in paired)
    if with_relations:
        true, guessed = ({triple[:3]: triple[3] for triple in triples(side)} for side in (gold, found))
        yield from (Mistake("relation missed", t[2], t[:2], ()) for t in true if t not in guessed)
        yield from (Mistake("relation extra", t[2], (), t[:2], guessed[t]) for t in guessed if t not in true)
