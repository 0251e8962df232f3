"""Labels widened to hold what an earlier model knows, so that training on them does not make it forget."""

from collections.abc import Sequence
from pathlib import Path

from extractors.examples import assemble, triples
from extractors.tagger import Tagger
from extractors.training.corpus import Corpus, unseen_windows
from graph.records import Example


def with_earlier(corpus: Corpus, folder: Path, earlier: Sequence[Example]) -> Corpus:
    """`earlier` is what the model in `folder` was trained on. It fills in the kinds that the labels lack."""
    tagger = Tagger.load(folder)
    old, new = tagger.manifest, corpus.manifest
    training = corpus.training
    labels, relations = set(old.labels) - set(new.labels), set(old.relations) - set(new.relations)
    if labels or relations:
        found = tagger.tag([example.passage for example in training])
        training = [_filled(example, guess, labels, relations) for example, guess in zip(training, found, strict=True)]
    windows = unseen_windows(earlier, corpus.dev)
    both = {
        "labels": sorted({*new.labels, *old.labels, *(m.label for e in windows for m in e.mentions)}),
        "relations": sorted({*new.relations, *old.relations, *(r.label for e in windows for r in e.relations)}),
        "roles": list(dict.fromkeys([*new.roles, *old.roles])),
        "layers": max(new.layers, old.layers),
        "reach": max(new.reach, old.reach),
    }
    return corpus._replace(training=training, manifest=new.model_copy(update=both), earlier=windows)


def _filled(example: Example, guess: Example, labels: set[str], relations: set[str]) -> Example:
    given = example.mentions
    added = [
        m for m in guess.mentions if m.label in labels and not any(m.start < g.end and g.start < m.end for g in given)
    ]
    guessed = [(head, tail, label, 1.0) for head, tail, label, _ in triples(guess) if label in relations]
    return assemble(example.passage, {m[:3]: m for m in (*given, *added)}, [*triples(example), *guessed])
