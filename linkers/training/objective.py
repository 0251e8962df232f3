"""The steps of an epoch, and their loss."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import orjson
import torch
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from extractors.decoding import Floats
from extractors.training.device import DEVICE, fast_arithmetic
from linkers.pairs import Pair, with_random_negatives
from linkers.training.network import Model
from linkers.training.settings import CROSS_ENCODER
from linkers.training.triplets import Mined, Sampler, Triplet

SHARPNESS = 20.0
SAME, OTHER = 0.85, 0.65
"""A merge needs one threshold for all names, so cosines are pushed above the one and below the other."""
IMITATION = 4.0
BETWEEN = " | "

T = TypeVar("T")


class Step(NamedTuple):
    triplets: Sequence[Triplet] = ()
    pairs: Sequence[Pair] = ()
    imitated: Sequence[str] = ()


class Course:
    def __init__(
        self, model: Model, sampler: Sampler, size: int, cache: Path, *, is_random: bool, copies: int = 0
    ) -> None:
        """`size` links make a step. `copies` rewritten ones go with each, where names are to merge."""
        self._model, self._sampler, self._size, self._cache = model, sampler, size, cache
        self._is_random, self._copies = is_random or model.network.head == CROSS_ENCODER, copies * sampler.is_merging
        self.taught: Mapping[str, Floats] = {}
        """A teacher's vectors."""

    def steps(self, chance: random.Random, epoch: int) -> list[Step]:
        sampler, size = self._sampler, self._size
        if self._is_random:
            pairs = with_random_negatives(sampler.links, sampler.links, chance)
            steps = [Step(pairs=part) for part in _shuffled(pairs, 2 * size, chance)]
        else:
            mined = self._mined(epoch)
            triplets = sampler.labelled(mined, chance)
            for _ in range(self._copies):
                triplets += sampler.rewritten(sampler.labelled(mined, chance), chance)
            steps = [Step(part) for part in _shuffled(triplets, size, chance)]
        names = chance.sample(list(self.taught), len(self.taught))
        return [step._replace(imitated=names[number :: len(steps)]) for number, step in enumerate(steps)]

    def loss(self, step: Step) -> Tensor:
        model = self._model
        links = torch.tensor([pair.is_link for pair in step.pairs], device=DEVICE).float()
        if model.network.head == CROSS_ENCODER:
            with fast_arithmetic():
                return binary_cross_entropy_with_logits(
                    model.read([BETWEEN.join(p[:2]) for p in step.pairs])[:, 0], links
                )
        columns = list(zip(*step.triplets, *(pair[:2] for pair in step.pairs), strict=True))
        texts = [*(text for column in columns for text in column), *step.imitated]
        with fast_arithmetic():
            vectors = model.read(texts)
        parts = vectors[: len(texts) - len(step.imitated)].chunk(len(columns))
        if step.pairs:
            loss: Tensor = CosineSimilarityLoss(model.transformer).compute_loss_from_embeddings(list(parts), links)
        else:
            loss = self._contrast(columns, *parts)
        if places := [place for place, text in enumerate(texts) if text in self.taught]:
            wanted = torch.from_numpy(np.stack([self.taught[texts[place]] for place in places])).to(vectors)
            loss = loss + IMITATION * (1 - (vectors[places] * wanted).sum(dim=1)).mean()
        return loss

    def _contrast(
        self, columns: list[tuple[str, ...]], anchors: Tensor, positives: Tensor, negatives: Tensor
    ) -> Tensor:
        """Every other name of the step is a negative too, unless it is known to go with the anchor."""
        others, count, partners = [*columns[1], *columns[2]], len(anchors), self._sampler.partners
        places: dict[str, list[int]] = {}
        for place, text in enumerate(others):
            places.setdefault(text, []).append(place)
        hidden = np.zeros((count, len(others)), dtype=bool)
        for row, anchor in enumerate(columns[0]):
            hidden[
                row, [p for text in {anchor, others[row], *partners.get(anchor, ())} for p in places.get(text, ())]
            ] = True
        hidden[np.diag_indices(count)] = False
        near = anchors @ torch.cat([positives, negatives]).T
        is_hidden = torch.from_numpy(hidden).to(DEVICE)
        logits = (SHARPNESS * near).masked_fill(is_hidden, -torch.inf)
        loss = cross_entropy(logits, torch.arange(count, device=DEVICE))
        if self._sampler.is_merging:
            strangers = near.masked_fill(is_hidden | torch.eye(*near.shape, dtype=torch.bool, device=DEVICE), -1)
            apart = torch.cat([near.diagonal(count), strangers.amax(dim=1), (positives * negatives).sum(dim=1)])
            loss = (
                loss
                + softplus(SHARPNESS * (SAME - near.diagonal())).mean()
                + softplus(SHARPNESS * (apart - OTHER)).mean()
            )
        return loss

    def _mined(self, epoch: int) -> Mined:
        """Kept, since a resumed epoch no longer has the weights that it began with."""
        path = self._cache.with_name(f"{self._cache.stem}-negatives-{epoch}.json")
        if not path.exists():
            with fast_arithmetic():
                path.with_suffix(".partial").write_bytes(
                    orjson.dumps(self._sampler.mine(self._model.embed if epoch else None))
                )
            path.with_suffix(".partial").replace(path)
        mined: Mined = orjson.loads(path.read_bytes())
        return mined


def _shuffled(items: Sequence[T], size: int, chance: random.Random) -> list[Sequence[T]]:
    pool = chance.sample(items, len(items))
    return [pool[at : at + size] for at in range(0, len(pool), size)]
