"""Training, saving and loading the BERT-sized model."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from extractors.alphabet import Alphabet, real_positions
from extractors.model_folder import WEIGHTS, Manifest
from extractors.tagger import encode
from extractors.tags import TagScheme
from extractors.training.augmentation import with_doubtful_role
from extractors.training.encoders import PretrainedEncoder
from extractors.training.loop import DEVICE, fast_arithmetic, fit, shuffled_batches, tensors
from extractors.training.network import Network
from extractors.training.settings import Architecture, Recipe
from graph.progress import Progress
from graph.records import Example


def train_teacher(
    examples: Sequence[Example], manifest: Manifest, recipe: Recipe, checkpoint: Path, progress: Progress
) -> tuple[Network, Alphabet]:
    scheme = TagScheme(manifest.labels)
    torch.manual_seed(recipe.seed)
    encoder, alphabet = PretrainedEncoder.download(str(recipe.teacher.encoder), len(manifest.roles))
    network = Network(recipe.teacher, encoder, scheme)

    def batches(chance: random.Random) -> list[list[Example]]:
        varied = (with_doubtful_role(example, manifest.roles, chance) for example in examples)
        return shuffled_batches(varied, lambda example: len(example.passage.text), recipe.batch_characters, chance)

    def loss(batch: list[Example]) -> Tensor:
        encoded = encode([example.passage for example in batch], alphabet, manifest.roles)
        gold = [torch.from_numpy(scheme.encode(len(passage.text), mentions)) for passage, mentions in batch]
        tags = pad_sequence(gold, batch_first=True).to(DEVICE)
        real = torch.from_numpy(real_positions(encoded.lengths)).to(DEVICE)
        with fast_arithmetic():
            emissions = network(*tensors(encoded))
        if network.crf is None:
            return torch.nn.functional.cross_entropy(emissions[real], tags[real])
        likelihood: Tensor = network.crf(emissions, tags, real, reduction="token_mean")
        return -likelihood

    rates = {"encoder.model.": recipe.learning_rate, "crf.": recipe.crf_rate}
    fit(
        network,
        network.parameter_groups(rates, recipe.head_rate),
        batches,
        loss,
        epochs=recipe.epochs,
        seed=recipe.seed,
        checkpoint=checkpoint,
        task="Training the teacher",
        progress=progress,
    )
    return network, alphabet


def save_teacher(network: Network, folder: Path) -> None:
    assert isinstance(network.encoder, PretrainedEncoder)
    network.encoder.model.config.save_pretrained(folder)
    save_model(network, str(folder / WEIGHTS["teacher"]))


def load_teacher(folder: Path, manifest: Manifest, alphabet: Alphabet) -> Network:
    encoder = PretrainedEncoder.untrained(folder, alphabet, len(manifest.roles))
    network = Network(Architecture.model_validate(manifest.architecture), encoder, TagScheme(manifest.labels))
    load_model(network, folder / WEIGHTS["teacher"])
    return network
