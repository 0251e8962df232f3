"""What a network learns from: labelled text, or a model's beliefs about text."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from extractors.tagger import Tagger
from extractors.tags import TagScheme
from extractors.training.device import fast_arithmetic
from graph.hashing import digest
from graph.progress import Progress
from graph.records import Example, Mention, Passage, Relation

LIKELIEST = 4
PART_CHARACTERS = 60_000


class Lesson(NamedTuple):
    """The likeliest tags by character and layer, with their probabilities. A relation's probability is its score."""

    example: Example
    tags: NDArray[np.int16]
    chances: NDArray[np.float16]


def certain(example: Example, scheme: TagScheme, layers: int) -> Lesson:
    tags = scheme.encode_layers(len(example.passage.text), example.mentions, layers).astype(np.int16)
    shape = (*tags.shape, LIKELIEST)
    return Lesson(example, np.repeat(tags, LIKELIEST).reshape(shape), np.full(shape, 1 / LIKELIEST, dtype=np.float16))


def from_teacher(
    teacher: Tagger, passages: Sequence[Passage], cache: Path, task: str, progress: Progress
) -> list[Lesson]:
    """Each part is stored as it is finished, since this takes as long as training."""
    ordered = sorted(set(passages), key=lambda passage: (len(passage.text), passage))
    ends = np.cumsum([len(passage.text) for passage in ordered])
    lessons: list[Lesson] = []
    start = 0
    while start < len(ordered):
        stop = int(np.searchsorted(ends, ends[start] + PART_CHARACTERS))
        path = cache / f"lessons-{digest([list(passage) for passage in ordered[start:stop]])}.npz"
        if not path.exists():
            _store(teacher, ordered[start:stop], path)
        lessons += _stored(path)
        progress(task, ends[stop - 1] / ends[-1])
        start = stop
    return lessons


def _store(teacher: Tagger, passages: Sequence[Passage], path: Path) -> None:
    examples, tags, chances = [], [], []
    with fast_arithmetic():
        for example, beliefs in teacher.beliefs(passages):
            examples.append(example)
            tags.append(np.argpartition(beliefs, -LIKELIEST)[..., -LIKELIEST:].astype(np.int16))
            kept = np.take_along_axis(beliefs, tags[-1], axis=-1)
            chances.append((kept / kept.sum(axis=-1, keepdims=True)).astype(np.float16))
    as_bytes = np.frombuffer(orjson.dumps(examples, default=list), dtype=np.uint8)
    partial = path.with_name("partial.npz")
    np.savez(partial, examples=as_bytes, tags=np.concatenate(tags), chances=np.concatenate(chances))
    partial.replace(path)


def _stored(path: Path) -> list[Lesson]:
    with np.load(path) as arrays:
        examples = [
            Example(Passage(*passage), [Mention(*m) for m in mentions], [Relation(*r) for r in relations])
            for passage, mentions, relations in orjson.loads(arrays["examples"].tobytes())
        ]
        edges = np.cumsum([len(example.passage.text) for example in examples])[:-1]
        return list(map(Lesson, examples, np.split(arrays["tags"], edges), np.split(arrays["chances"], edges)))
