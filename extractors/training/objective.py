"""The loss on a batch of lessons: tags and relations together."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from extractors.alphabet import Alphabet, real_positions
from extractors.pairs import candidates
from extractors.runtime import encode
from extractors.training.device import fast_arithmetic, tensors
from extractors.training.lessons import Lesson
from extractors.training.network import Network
from graph.records import Example

RELATION_WEIGHT = 1.0


def lesson_loss(
    network: Network, alphabet: Alphabet, lessons: Sequence[Lesson], noise: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """For each character. `noise` changes the character ids on their way in."""
    manifest, examples = network.manifest, [lesson.example for lesson in lessons]
    batch = encode([example.passage for example in examples], alphabet, manifest.roles)
    ids, lengths, roles, real = tensors([*batch.arrays().values(), real_positions(batch.lengths)])
    with fast_arithmetic():
        outputs = network(noise(ids) if noise else ids, lengths, roles, batch.texts)
    scores = manifest.layers * network.tags
    emissions = outputs[..., :scores].unflatten(-1, (manifest.layers, network.tags))
    tags, chances = tensors(
        [network.fold[np.concatenate([x.tags for x in lessons])], np.concatenate([x.chances for x in lessons])]
    )
    if network.crf is None:
        total = -(emissions[real].log_softmax(-1).gather(-1, tags) * chances).sum()
    else:
        paths = tags.new_zeros(emissions.shape[:-1])
        paths[real] = tags[..., 0]
        by_layer = (part.movedim(2, 0).flatten(0, 1) for part in (emissions, paths))
        total = -network.crf(*by_layer, real.repeat(manifest.layers, 1))
    if network.pairs is not None:
        total = total + RELATION_WEIGHT * _relation_loss(network, outputs[..., scores:][real], examples)
    loss: Tensor = total / len(tags)
    return loss


def _relation_loss(network: Network, features: Tensor, examples: Sequence[Example]) -> Tensor:
    assert network.pairs is not None
    manifest, reach = network.manifest, network.manifest.reach
    pairs = candidates(examples, manifest.labels, reach)
    wanted = np.zeros((len(pairs.spans), 2 * reach + 1, len(manifest.relations)), dtype=np.float32)
    first = 0
    for example in examples:
        for head, tail, label, chance in example.relations:
            if abs(tail - head) <= reach:
                wanted[first + head, tail - head + reach, manifest.relations.index(label)] = chance
        first += len(example.mentions)
    heads, tails = pairs.ends.T
    *given, targets = tensors([*pairs, wanted[heads, tails - heads + reach]])
    with fast_arithmetic():
        logits = network.pairs(features, *given)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="sum")
