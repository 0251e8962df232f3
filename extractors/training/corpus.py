"""Labels made ready for training: a dev part held out, the rest cut to fit the network."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractors.examples import part_of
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
    if not dev:
        if len({_key(example) for example in examples}) < FEWEST_TEXTS:
            examples = [window for example in examples for window in fitting_windows(example)]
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
    if given := sum(len(example.relations) for example in records):
        data |= {"relations": given, "relations_out_of_reach": given - sum(d <= MOST_REACH for d in distances)}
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
    related = [(mentions[min(r[:2])].start, max(mentions[r.head].end, mentions[r.tail].end)) for r in example.relations]
    whole = sorted([mention[:2] for mention in mentions] + [(a, b) for a, b in related if b - a < WINDOW // 2])
    start = 0
    while start < len(text):
        end = start + WINDOW
        if end < len(text):
            end -= len(AFTER_CLAUSE.split(text[start + WINDOW // 2 : end])[-1])
            for first, last in reversed(whole):
                if start < first < end < last:
                    end = first
        yield part_of(example, start, end)
        start = end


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
