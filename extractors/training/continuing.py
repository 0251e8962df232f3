"""Labels widened to hold what an earlier model knows, so that training on them does not make it forget."""

from collections.abc import Sequence
from pathlib import Path

from extractors.examples import assemble
from extractors.tagger import Tagger
from extractors.training.corpus import Corpus, unseen_windows
from graph.records import Example


def with_earlier(corpus: Corpus, folder: Path, earlier: Sequence[Example]) -> Corpus:
    """`earlier` is what the model in `folder` was trained on. It also tags the types that the labels lack."""
    tagger = Tagger.load(folder)
    old, new = tagger.manifest, corpus.manifest
    training = corpus.training
    if lacking := set(old.labels) - set(new.labels):
        found = tagger.tag([example.passage for example in training])
        training = [_filled(example, guess, lacking) for example, guess in zip(training, found, strict=True)]
    windows = unseen_windows(earlier, corpus.dev)
    both = {
        "labels": sorted({*new.labels, *old.labels, *(m.label for e in windows for m in e.mentions)}),
        "relations": sorted({*new.relations, *old.relations, *(r.label for e in windows for r in e.relations)}),
        "roles": list(dict.fromkeys([*new.roles, *old.roles])),
        "layers": max(new.layers, old.layers),
        "reach": max(new.reach, old.reach),
    }
    return corpus._replace(training=training, manifest=new.model_copy(update=both), earlier=windows)


def _filled(example: Example, guess: Example, labels: set[str]) -> Example:
    mentions = {("given", place): mention for place, mention in enumerate(example.mentions)}
    for place, m in enumerate(guess.mentions):
        if m.label in labels and not any(m.start < other.end and other.start < m.end for other in example.mentions):
            mentions["guessed", place] = m
    relations = [
        ((side, head), (side, tail), label, 1.0)
        for side, each in (("given", example), ("guessed", guess))
        for head, tail, label, _ in each.relations
    ]
    return assemble(example.passage, mentions, relations)
