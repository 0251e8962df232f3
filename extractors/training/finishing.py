"""The last step for any trained model: refuse it if it collapsed, else calibrate and score it on the dev part."""

import math
from collections.abc import Sequence

from extractors.decoding import Floats
from extractors.examples import assemble
from extractors.model_folder import Manifest
from extractors.runtime import Batch
from extractors.scoring import score
from extractors.tagger import Tagger
from extractors.training.corpus import Corpus
from graph.errors import CollapseError
from graph.records import Example

COLLAPSED_BELOW = 0.2
SAMPLE = 100
TEMPERATURES = (1.0, 0.8, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0, 4.0)
LEAST_SCORES = (0.0, 0.2, 0.3, 0.4)
THRESHOLDS = (0.3, 0.35, 0.25, 0.4, 0.2, 0.5)
"""A tie goes to the earlier."""


def finish(tagger: Tagger, corpus: Corpus) -> Manifest:
    sample = [example for example in corpus.training if example.mentions][:SAMPLE]
    learned = score(sample, tagger.tag([example.passage for example in sample]))
    if learned["overlap"]["f1"] < COLLAPSED_BELOW or learned["f1"] < COLLAPSED_BELOW / 2:
        raise CollapseError(
            f"The {tagger.manifest.kind} model learned nothing (F1 {learned['f1']:.2f} on its own training text) and "
            "was not saved. Lower --learning-rate, raise --epochs or --rounds, or add labels."
        )
    outputs: dict[str, Floats] = {}

    def read_once(batch: Batch) -> Floats:
        key = repr((batch.texts, batch.roles.tolist()))
        if key not in outputs:
            outputs[key] = tagger.runtime.read(batch)
        return outputs[key]

    def tagged(**changes: float) -> list[Example]:
        changed = Tagger(manifest.model_copy(update=changes), tagger.alphabet, tagger.runtime._replace(read=read_once))
        return [
            assemble(passage, {n: m for n, m in enumerate(mentions) if m.label in corpus.scored}, relations)
            for passage, mentions, relations in changed.tag([example.passage for example in corpus.dev])
        ]

    manifest = tagger.manifest.model_copy(deep=True)
    manifest.temperature = min(TEMPERATURES, key=lambda value: _surprise(corpus.dev, tagged(temperature=value)))
    manifest.least_score = max(LEAST_SCORES, key=lambda value: _worth(corpus.dev, tagged(least_score=value)))
    if manifest.relations and any(example.relations for example in corpus.dev):
        manifest.threshold = max(
            THRESHOLDS, key=lambda value: score(corpus.dev, tagged(threshold=value))["relations"]["f1"]
        )
    manifest.card.scores["dev"] = score(corpus.dev, tagged())
    return manifest


def _worth(dev: Sequence[Example], found: Sequence[Example]) -> float:
    """Overlap counts too, lest a mention be dropped only because its edges are in doubt."""
    scores = score(dev, found)
    return float(scores["f1"] + scores["overlap"]["f1"])


def _surprise(dev: Sequence[Example], found: Sequence[Example]) -> float:
    """The log loss of mention scores, read as the chance of an exact match."""
    total = 0.0
    for example, guess in zip(dev, found, strict=True):
        gold = {mention[:3] for mention in example.mentions}
        total -= sum(math.log(1e-3 + (m.score if m[:3] in gold else 1 - m.score)) for m in guess.mentions)
    return total
