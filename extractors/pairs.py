"""The pairs of mentions that a relation could join, and what stands between the two of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from extractors.alphabet import code_points
from extractors.decoding import Ints
from graph.records import Example

GAPS = np.array([-64, -32, -16, -8, -4, -2, -1, 0, 1, 2, 3, 4, 6, 9, 13, 20, 32, 64])
CLAUSE_STOPS, SENTENCE_STOPS, LIST_MARKS, SPACES = map(code_points, ("，,：:", "。；;！!？?\n", "、和及或与/&", " "))
MOST_COUNTED = 7
CLUES = 9
CLUE_VALUES = 32


class Pairs(NamedTuple):
    """Over several passages laid end to end."""

    spans: Ints
    """Each mention's first character, last character and label."""
    ends: Ints
    """Each pair's head and tail, as rows of `spans`."""
    clues: Ints
    """Each pair's distance, order, nesting, and counts of the marks and rival mentions between."""


def candidates(examples: Sequence[Example], labels: Sequence[str], reach: int) -> Pairs:
    """Each mention against those at most `reach` places away, both ways, so that cost is linear in the text."""
    numbers = {label: number for number, label in enumerate(labels)}
    rows = [(n, m.start, m.end, numbers[m.label]) for n, example in enumerate(examples) for m in example.mentions]
    owner, start, end, label = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    offset = np.cumsum([0, *(len(example.passage.text) for example in examples)])[owner]
    start, end = start + offset, end + offset

    head = np.repeat(np.arange(len(rows)), 2 * reach + 1)
    tail = head + np.tile(np.arange(-reach, reach + 1), len(rows))
    is_pair = (tail >= 0) & (tail < len(rows)) & (tail != head) & (owner[head] == owner.take(tail, mode="clip"))
    head, tail = head[is_pair], tail[is_pair]
    left, right = np.minimum(head, tail), np.maximum(head, tail)

    text = code_points("".join(example.passage.text for example in examples))
    marks = [_running(np.isin(text, kind)) for kind in (CLAUSE_STOPS, SENTENCE_STOPS, LIST_MARKS, SPACES)]
    seen = _running(label[:, None] == np.arange(len(labels)))
    counts = [running[start[right]] - running[end[left]] for running in marks]
    counts += [seen[right, label[side]] - seen[left + 1, label[side]] for side in (head, tail)]
    gap = np.maximum(start[right] - end[left] + 1, 0) * np.sign(tail - head)
    nesting = 3 * np.sign(start[head] - start[tail]) + np.sign(end[head] - end[tail]) + 4
    clues = [
        np.digitize(gap, GAPS),
        np.clip(tail - head, -MOST_COUNTED, MOST_COUNTED) + MOST_COUNTED,
        nesting,
        *(np.clip(count, 0, MOST_COUNTED) + (MOST_COUNTED + 1) * (head < tail) for count in counts),
    ]
    return Pairs(
        np.stack([start, end - 1, label], axis=1),
        np.stack([head, tail], axis=1),
        np.stack(clues, axis=1) + CLUE_VALUES * np.arange(CLUES),
    )


def _running(flags: np.ndarray) -> Ints:
    """Row `i` counts the flags before `i`."""
    return np.concatenate([np.zeros((1, *flags.shape[1:]), dtype=np.int64), np.cumsum(flags, axis=0)])
