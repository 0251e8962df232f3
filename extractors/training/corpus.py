"""Labels made ready for training: a dev part held out, the rest cut to fit the network."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from extractors.examples import cut_at
from extractors.model_folder import Card, Manifest
from extractors.tagger import WINDOW
from extractors.tags import in_layers
from extractors.training.settings import Recipe
from graph.errors import KgError
from graph.folding import normalise
from graph.records import Example

AFTER_CLAUSE = re.compile(r"(?<=[，。；,;\n])")
FEWEST_TEXTS = 10
DEV_MOST = 600
MOST_LAYERS = 8
MOST_LABELS = 500
MOST_REACH = 32
CUT_MENTION, SHORT_WINDOW, CUT_RELATION = 1000, 3, 2
"""What each costs, where a cut inside a clause costs 1."""


class Corpus(NamedTuple):
    training: list[Example]
    """Windows."""
    dev: list[Example]
    """Whole records."""
    manifest: Manifest
    """Of a teacher for these labels, with its architecture still empty."""
    scored: frozenset[str]
    """The labels that the user gave, which the dev part can judge."""
    earlier: Sequence[Example] | None = None
    """Where training goes on from a model and keeps its labels: the windows that it was trained on."""


def prepare(examples: Sequence[Example], dev: Sequence[Example], recipe: Recipe, command: str) -> Corpus:
    """Holds out a dev part where none is given. Text that is in it, however spaced or cased, is not trained on."""
    given = sum(len(example.relations) for example in examples)
    in_windows = (r for example in examples for window in fitting_windows(example) for r in window.relations)
    learnable = sum(abs(relation.head - relation.tail) <= MOST_REACH for relation in in_windows) if given else 0
    if not dev:
        examples = enough_to_split(examples)
        dev = hold_out(examples, recipe.dev_share, recipe.seed)
    records = unseen(examples, dev)
    training = unseen_windows(records, dev)
    random.Random(recipe.seed).shuffle(training)
    if not any(example.mentions for example in training):
        raise KgError("No labelled mention is left to train on, once the dev part's text is set aside.")

    labels = sorted({mention.label for example in examples for mention in example.mentions})
    layers = max(len(in_layers(example.mentions)) for example in training)
    if len(labels) > MOST_LABELS:
        raise KgError(f"There are {len(labels)} labels; the limit is {MOST_LABELS}. See --label-depth.")
    if layers > MOST_LAYERS:
        raise KgError(f"Mentions lie {layers} deep in one another; the limit is {MOST_LAYERS}.")
    distances = [abs(r.head - r.tail) for example in training for r in example.relations]
    data = {
        "training_records": len(records),
        "training_characters": sum(len(example.passage.text) for example in training),
        "dev_records": len(dev),
    }
    if given:
        data |= {"relations": given, "relations_out_of_reach": given - learnable}
    manifest = Manifest(
        kind="teacher",
        labels=labels,
        roles=["text", *sorted({example.passage.role for example in examples} - {"text"})],
        architecture={},
        layers=layers,
        label_depth=recipe.label_depth,
        relations=sorted({relation.label for example in training for relation in example.relations}),
        reach=min(max(distances, default=0), MOST_REACH),
        card=Card(command=command, data=data),
    )
    return Corpus(training, list(dev), manifest, frozenset(labels))


def unseen(examples: Sequence[Example], held_out: Sequence[Example]) -> list[Example]:
    """Those with text that is not blank, and is none of the held-out texts or their windows."""
    seen = {"", *(_key(part) for example in held_out for part in (example, *fitting_windows(example)))}
    return [example for example in examples if _key(example) not in seen]


def unseen_windows(examples: Sequence[Example], held_out: Sequence[Example]) -> list[Example]:
    return unseen([window for example in unseen(examples, held_out) for window in fitting_windows(example)], held_out)


def fitting_windows(example: Example) -> Iterator[Example]:
    """The example in parts that the network can take, cut after a clause and outside mentions and relations."""
    text, mentions = example.passage.text, example.mentions
    if len(text) <= WINDOW:
        yield example
        return
    costs = np.ones(len(text) + 1)
    costs[[match.end() for match in AFTER_CLAUSE.finditer(text)]] = 0
    for mention in mentions:
        costs[mention.start + 1 : mention.end] += CUT_MENTION
    for head, tail, _, _ in example.relations:
        start, end = mentions[min(head, tail)].start, max(mentions[head].end, mentions[tail].end)
        if end - start <= WINDOW:
            costs[start + 1 : end] += CUT_RELATION
    edges = [0]
    while (end := edges[-1] + WINDOW) < len(text):
        backwards = costs[end : edges[-1] : -1] + SHORT_WINDOW * (np.arange(WINDOW) > WINDOW // 2)
        edges.append(end - int(backwards.argmin()))
    yield from cut_at(example, [*edges, len(text)])


def enough_to_split(examples: Sequence[Example]) -> Sequence[Example]:
    """A few long documents count by their windows."""
    is_enough = len({_key(example) for example in examples}) >= FEWEST_TEXTS
    return examples if is_enough else [window for example in examples for window in fitting_windows(example)]


def hold_out(examples: Sequence[Example], share: float | None, seed: int) -> list[Example]:
    """With no share given: a tenth of a small set, and a smaller share of a large one."""
    texts = sorted({_key(example) for example in examples})
    if len(texts) < FEWEST_TEXTS:
        raise KgError(f"Training needs at least {FEWEST_TEXTS} distinct records; there are {len(texts)}.")
    usual = min(len(texts) // 10, 50 + len(texts) // 40, DEV_MOST)
    size = max(1, int(share * len(texts))) if share else usual
    chosen = set(random.Random(seed).sample(texts, size))
    return [example for example in examples if _key(example) in chosen]


def _key(example: Example) -> str:
    return normalise(example.passage.text)
