"""The BMES tag scheme: tag 0 is outside, then begin, middle, end and single for each label."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from graph.records import Mention

BEGIN, MIDDLE, END, SINGLE = range(4)


class TagScheme:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.size = 1 + 4 * len(labels)
        tags = np.arange(self.size)
        self.label_of, part = np.divmod(tags - 1, 4)
        self.opens = (tags > 0) & np.isin(part, (BEGIN, SINGLE))
        self.closes = (tags > 0) & np.isin(part, (END, SINGLE))
        self.may_start = self.opens | (tags == 0)
        self.may_end = self.closes | (tags == 0)
        continues = ~self.may_end[:, None] & ~self.may_start & (self.label_of[:, None] == self.label_of)
        self.may_follow = continues | (self.may_end[:, None] & self.may_start)

    def encode(self, length: int, mentions: Iterable[Mention]) -> NDArray[np.int64]:
        tags = np.zeros(length, dtype=np.int64)
        for start, end, label, _ in mentions:
            first = 1 + 4 * self.labels.index(label)
            tags[start:end] = first + MIDDLE
            tags[start] = first + BEGIN
            tags[end - 1] = first + (END if end - start > 1 else SINGLE)
        return tags
