"""A compact model that learns the teacher's tag probabilities."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from extractors.alphabet import UNKNOWN, real_positions
from extractors.decoding import Decoder, Floats
from extractors.tagger import DECODE_CHARACTERS, Tagger, by_length, encode
from extractors.tags import TagScheme
from extractors.training.augmentation import Rewriter
from extractors.training.encoders import CharacterEncoder
from extractors.training.loop import DEVICE, fast_arithmetic, fit, shuffled_batches, tensors
from extractors.training.network import Network
from extractors.training.settings import Recipe
from graph.hashing import digest
from graph.progress import Progress
from graph.records import Example, Passage

Lesson = tuple[Passage, Floats]
"""A passage and the probability of each tag at each of its characters."""

FRESH_COPIES = 3
NEIGHBOURS = 12
NEIGHBOUR_RATE = 0.05
UNKNOWN_RATE = 0.02
EMBEDDING_RATE_SHARE = 0.5


def teacher_lessons(
    teacher: Tagger, parts: Sequence[Sequence[Passage]], cache: Path, task: str, progress: Progress
) -> list[Lesson]:
    """Each part is stored as it is finished, since this takes as long as training."""
    lessons: list[Lesson] = []
    for number, passages in enumerate(parts, 1):
        path = cache / f"lessons-{digest([list(passage) for passage in passages])}.npy"
        if not path.exists():
            with fast_arithmetic():
                np.save(cache / "partial.npy", np.concatenate(teacher.soft_labels(passages)))
            (cache / "partial.npy").replace(path)
        edges = np.cumsum([len(passage.text) for passage in passages])[:-1]
        lessons += zip(passages, np.split(np.load(path), edges), strict=True)
        progress(task, number / len(parts))
    return lessons


def as_examples(lessons: Sequence[Lesson], scheme: TagScheme) -> list[Example]:
    """The teacher's best reading of each passage, so that its names and contexts can be rewritten too."""
    examples: list[Example] = []
    for indices in by_length([len(labels) for _, labels in lessons], DECODE_CHARACTERS):
        passages, labels = zip(*(lessons[index] for index in indices), strict=True)
        emissions = np.log(np.concatenate(labels, dtype=np.float32) + 1e-6)
        examples += map(Example, passages, Decoder(scheme).decode(emissions, np.array([len(rows) for rows in labels])))
    return examples


def distil(
    teacher: Tagger,
    vectors: Tensor,
    examples: Sequence[Example],
    rewriter: Rewriter,
    lessons: Sequence[Lesson],
    recipe: Recipe,
    checkpoint: Path,
    progress: Progress,
) -> Network:
    """A round is the teacher's lessons, the labelled text, and fresh rewritings of it, which cost no teacher time."""
    alphabet, roles, scheme = teacher.alphabet, teacher.manifest.roles, TagScheme(teacher.manifest.labels)
    torch.manual_seed(recipe.seed)
    network = Network(recipe.compact, CharacterEncoder(_reduce(vectors, recipe.compact.width), len(roles)), scheme)
    neighbours = _nearest(vectors).to(DEVICE)
    certain = np.eye(scheme.size, dtype=np.float16)

    def batches(chance: random.Random) -> list[list[Lesson]]:
        known = [*examples, *(example for _ in range(FRESH_COPIES) for example in rewriter.copy(chance))]
        labelled = [(passage, certain[scheme.encode(len(passage.text), mentions)]) for passage, mentions in known]
        return shuffled_batches([*lessons, *labelled], lambda x: len(x[1]), recipe.compact_batch_characters, chance)

    def loss(batch: list[Lesson]) -> Tensor:
        encoded = encode([passage for passage, _ in batch], alphabet, roles)
        ids, lengths, role_ids = tensors(encoded)
        with fast_arithmetic():
            emissions = network(_misread(ids, neighbours), lengths, role_ids)
        real = torch.from_numpy(real_positions(encoded.lengths)).to(DEVICE)
        wanted = torch.from_numpy(np.concatenate([labels for _, labels in batch])).to(DEVICE, torch.float32)
        return torch.nn.functional.cross_entropy(emissions[real], wanted)

    fit(
        network,
        network.parameter_groups({"encoder.": recipe.compact_rate * EMBEDDING_RATE_SHARE}, recipe.compact_rate),
        batches,
        loss,
        epochs=recipe.rounds,
        seed=recipe.seed,
        checkpoint=checkpoint,
        task="Distilling",
        progress=progress,
    )
    return network


def _reduce(vectors: Tensor, width: int) -> Tensor:
    """The teacher's embeddings by PCA, so that characters absent from the corpus still mean something."""
    centred = vectors - vectors.mean(dim=0)
    reduced = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:width].T
    return torch.nn.functional.pad(0.5 * reduced / reduced.std(), (0, width - reduced.shape[1]))


def _nearest(vectors: Tensor) -> Tensor:
    unit = torch.nn.functional.normalize(vectors - vectors.mean(dim=0))
    count = min(NEIGHBOURS + 1, len(unit))
    return torch.cat([(block @ unit.T).topk(count).indices[:, 1:] for block in unit.split(1024)])


def _misread(ids: Tensor, neighbours: Tensor) -> Tensor:
    """Swap a few characters for kindred or unknown ones: real logs hold words that the corpus does not."""
    roll = torch.rand(ids.shape, device=ids.device)
    kindred = neighbours[ids, torch.randint_like(ids, neighbours.shape[1])]
    return torch.where(roll < NEIGHBOUR_RATE, kindred, ids).masked_fill(roll > 1 - UNKNOWN_RATE, UNKNOWN)
