"""Lexical evidence: TF-IDF over characters and their pairs in Chinese, and over words and their pieces elsewhere."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfTransformer

from graph.folding import fold
from linkers.wording import singular

RUN = re.compile(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+")
BUCKETS = 2**20


def name_grams(text: str) -> list[str]:
    grams: list[str] = []
    for run in RUN.findall(fold(text).lower()):
        if run[0] >= "\u3400":
            grams += [*run, *_pieces(run, 2)]
        else:
            word = f" {singular(run)} "
            grams += [word, *_pieces(word, 3), *_pieces(word, 4)]
    return grams


def prose_grams(text: str) -> list[str]:
    runs = RUN.findall(fold(text).lower())
    stems = [singular(run)[:6] for run in runs if run[0] < "\u3400"]
    return [*(pair for run in runs if run[0] >= "\u3400" for pair in _pieces(run, 2)), *stems, *_neighbours(stems)]


class Lexicon:
    """Hashed, so that a gram that the texts lack still counts against a query's likeness."""

    def __init__(self, texts: Sequence[str], grams: Callable[[str], list[str]] = name_grams) -> None:
        self._grams = grams
        self._hasher = FeatureHasher(BUCKETS, input_type="string", alternate_sign=False, dtype=np.float32)
        self._weigher = TfidfTransformer(sublinear_tf=True)
        self.rows: Any = self._weigher.fit_transform(self._hasher.transform(map(grams, texts)))
        """A sparse unit vector for each text."""

    def vectors(self, texts: Sequence[str]) -> Any:
        return self._weigher.transform(self._hasher.transform(map(self._grams, texts)))


def shared_parts(one: str, other: str) -> list[str]:
    """The words, or longest stretches of Chinese, that two texts have in common."""
    target = fold(other).lower()
    words = {singular(run) for run in RUN.findall(target)}
    parts = []
    for run in RUN.findall(fold(one).lower()):
        if run[0] < "\u3400":
            parts += [run] * (len(run) > 3 and singular(run) in words)
            continue
        start = 0
        while start < len(run):
            end = start + 1
            while end < len(run) and run[start : end + 1] in target:
                end += 1
            parts += [run[start:end]] * (end - start > 1)
            start = end
    return list(dict.fromkeys(parts))


def _pieces(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(len(text) - size + 1)]


def _neighbours(words: list[str]) -> list[str]:
    return [f"{one} {other}" for one, other in pairwise(words)]
