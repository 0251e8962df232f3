"""The BMES tag scheme: tag 0 is outside, then begin, middle, end and single for each label."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graph.records import Mention

BEGIN, MIDDLE, END, SINGLE = range(4)
Style = Literal["bio", "bmeo", "bmes"]
FOLDS = {"bio": (0, 1, 1, 0), "bmeo": (0, 1, 2, 0), "bmes": (0, 1, 2, 3)}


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

    def encode_layers(self, length: int, mentions: Sequence[Mention], count: int) -> NDArray[np.int64]:
        """Tags by character and layer."""
        layers = [*in_layers(mentions), *[[]] * count]
        return np.stack([self.encode(length, layer) for layer in layers[:count]], axis=1)

    def folded(self, style: Style) -> NDArray[np.int64]:
        """Each tag's number in a coarser scheme. The legal paths of the two match one to one, so one decoder serves."""
        parts = np.array(FOLDS[style])
        numbers = 1 + (parts.max() + 1) * np.arange(len(self.labels))[:, None] + parts
        return np.concatenate([[0], numbers.ravel()])


def in_layers(mentions: Iterable[Mention]) -> list[list[Mention]]:
    """Mentions dealt into layers that have no overlap, the longest first."""
    layers: list[list[Mention]] = []
    for mention in sorted(mentions, key=lambda m: (m.start - m.end, m)):
        for layer in layers:
            if all(other.end <= mention.start or mention.end <= other.start for other in layer):
                layer.append(mention)
                break
        else:
            layers.append([mention])
    return layers
