"""Training, saving and loading the BERT-sized model."""

import math
import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from extractors.alphabet import Alphabet
from extractors.model_folder import WEIGHTS, Manifest
from extractors.training import adapters
from extractors.training.augmentation import with_doubtful_role
from extractors.training.encoders import PretrainedEncoder, SubwordEncoder
from extractors.training.lessons import Lesson, certain
from extractors.training.loop import Run, fit, shuffled_batches
from extractors.training.network import Network
from extractors.training.objective import lesson_loss
from extractors.training.pretrained import new_encoder, save_shape, saved_shape
from extractors.training.settings import Architecture, Teaching
from graph.errors import KgError
from graph.records import Example

BATCH_CHARACTERS = (384, 1024)
EPOCHS = (4, 12)
STEPS_AN_EPOCH = 100
STEPS = 500
"""Where labels are few, batches shrink and epochs grow, within those bounds, towards this many steps."""


def train_teacher(
    examples: Sequence[Example], manifest: Manifest, teaching: Teaching, run: Run
) -> tuple[Network, Alphabet]:
    torch.manual_seed(run.seed)
    text = "".join(example.passage.text for example in examples)
    encoder, alphabet = new_encoder(teaching, text, len(manifest.roles))
    found = {"subwords": isinstance(encoder, SubwordEncoder), "width": encoder.width}
    architecture = teaching.architecture.model_dump() | found
    if isinstance(encoder, PretrainedEncoder):
        adapters.narrow(encoder, teaching)
    network = Network(manifest.model_copy(update={"architecture": architecture}, deep=True), encoder)
    size = min(max(len(text) // STEPS_AN_EPOCH, BATCH_CHARACTERS[0]), BATCH_CHARACTERS[1])
    epochs = teaching.epochs or min(max(math.ceil(STEPS * size / len(text) - 0.5), EPOCHS[0]), EPOCHS[1])

    def batches(chance: random.Random) -> list[list[Lesson]]:
        varied = (with_doubtful_role(example, manifest.roles, chance) for example in examples)
        lessons = [certain(example, network.scheme, manifest.layers) for example in varied]
        return shuffled_batches(lessons, chance, size, teaching.batch_size)

    pretrained = "encoder.model." if teaching.architecture.encoder else "encoder."
    groups = network.parameter_groups(
        {pretrained: teaching.learning_rate, "crf.": teaching.crf_rate}, teaching.head_rate
    )
    fit(network, groups, batches, partial(lesson_loss, network, alphabet), epochs, run)
    if teaching.lora and isinstance(encoder, PretrainedEncoder):
        adapters.merge(encoder, teaching)
    return network, alphabet


def save_teacher(network: Network, folder: Path) -> None:
    save_shape(network.encoder, folder)
    save_model(network, str(folder / WEIGHTS["teacher"]))


def load_teacher(folder: Path, manifest: Manifest, alphabet: Alphabet) -> Network:
    try:
        encoder = saved_shape(folder, Architecture.model_validate(manifest.architecture), alphabet, len(manifest.roles))
        network = Network(manifest, encoder)
        load_model(network, folder / WEIGHTS["teacher"])
    except (OSError, ValueError, SafetensorError) as error:
        raise KgError(f"The teacher in {folder} is damaged. Copy the whole folder again.") from error
    return network
