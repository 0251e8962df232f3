"""One token for each character, so that a token's index is its offset in the untouched text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray

PADDING = 0
UNKNOWN = 1


class Alphabet:
    """`groups[i]` holds every character that reads as token `i`: `aAａＡ`, or `机機`."""

    def __init__(self, groups: Sequence[str]) -> None:
        self.groups = list(groups)
        self._table = np.full(0x110000, UNKNOWN, dtype=np.int32)
        self._table[code_points("".join(groups))] = np.repeat(np.arange(len(groups)), [len(g) for g in groups])

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(orjson.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        path.write_bytes(orjson.dumps(self.groups))

    def __len__(self) -> int:
        return len(self.groups)

    def encode(self, texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Right-padded token ids, and the lengths."""
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        ids = np.full((len(texts), lengths.max()), PADDING, dtype=np.int64)
        ids[real_positions(lengths)] = self._table[code_points("".join(texts))]
        return ids, lengths


def real_positions(lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The mask of a right-padded batch."""
    return np.arange(lengths.max()) < lengths[:, None]


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
