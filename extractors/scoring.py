"""Precision, recall and F1 of mentions."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from graph.records import Mention

Match = Callable[[Mention, Mention], bool]


def score(gold: Sequence[Sequence[Mention]], found: Sequence[Sequence[Mention]]) -> dict[str, Any]:
    """Strict micro scores, with the same under `overlap` for spans that share half the longer one."""
    return _score(gold, found, _is_exact) | {"overlap": _score(gold, found, _overlaps)}


def _is_exact(a: Mention, b: Mention) -> bool:
    return a.start == b.start and a.end == b.end


def _overlaps(a: Mention, b: Mention) -> bool:
    return 2 * (min(a.end, b.end) - max(a.start, b.start)) >= max(a.end - a.start, b.end - b.start)


def _score(gold: Sequence[Sequence[Mention]], found: Sequence[Sequence[Mention]], match: Match) -> dict[str, Any]:
    right: Counter[str] = Counter()
    for truths, guesses in zip(gold, found, strict=True):
        unmatched = list(truths)
        for guess in guesses:
            truth = next((truth for truth in unmatched if truth.label == guess.label and match(truth, guess)), None)
            if truth:
                unmatched.remove(truth)
                right[guess.label] += 1
    wanted, given = (Counter(mention.label for mentions in side for mention in mentions) for side in (gold, found))
    by_label = {label: _measures(right[label], given[label], wanted[label]) for label in sorted(wanted | given)}
    return _measures(right.total(), given.total(), wanted.total()) | {"by_label": by_label}


def _measures(right: int, given: int, wanted: int) -> dict[str, Any]:
    return {
        "precision": round(right / (given or 1), 4),
        "recall": round(right / (wanted or 1), 4),
        "f1": round(2 * right / (given + wanted or 1), 4),
        "support": wanted,
    }
