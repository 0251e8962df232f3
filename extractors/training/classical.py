"""The classical rows of a comparison: a hidden Markov model and a CRF over hand-made features."""

import tempfile
import unicodedata
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from extractors.decoding import Ints
from extractors.tags import TagScheme
from graph.folding import fold
from graph.records import Example, Mention, Passage

Tag = Callable[[Sequence[Passage]], list[Example]]
SMOOTHING = 0.1
REACH = 2


def hidden_markov(examples: Sequence[Example], labels: Sequence[str]) -> Tag:
    from hmmlearn.hmm import CategoricalHMM

    scheme = TagScheme(labels)
    seen = sorted({character for example in examples for character in fold(example.passage.text)})
    numbers = {character: number for number, character in enumerate(seen, 1)}

    def symbols(passage: Passage) -> Ints:
        return np.array([numbers.get(character, 0) for character in fold(passage.text)])

    start, between = SMOOTHING * scheme.may_start, SMOOTHING * scheme.may_follow
    emitted = np.full((scheme.size, len(numbers) + 1), SMOOTHING)
    for example in examples:
        tags = _outer_tags(example, scheme)
        start[tags[0]] += 1
        np.add.at(between, (tags[:-1], tags[1:]), 1)
        np.add.at(emitted, (tags, symbols(example.passage)), 1)
    model = CategoricalHMM(scheme.size, n_features=len(numbers) + 1)
    model.startprob_, model.transmat_, model.emissionprob_ = (
        counts / counts.sum(axis=-1, keepdims=True) for counts in (start, between, emitted)
    )
    return lambda passages: [_read(p, model.predict(symbols(p)[:, None]), scheme) for p in passages]


def feature_crf(examples: Sequence[Example], labels: Sequence[str]) -> Tag:
    import pycrfsuite

    scheme, tagger = TagScheme(labels), pycrfsuite.Tagger()
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    for example in examples:
        trainer.append(_features(example.passage.text), list(map(str, _outer_tags(example, scheme))))
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(str(path := Path(folder) / "crf"))
        weights = path.read_bytes()
    tagger.open_inmemory(weights)

    # The tagger reads from `weights` without holding it, so the function must.
    def tag(passages: Sequence[Passage], _weights: bytes = weights) -> list[Example]:
        return [_read(p, np.array(tagger.tag(_features(p.text)), dtype=np.int64), scheme) for p in passages]

    return tag


CLASSICAL = {"hmm": hidden_markov, "feature-crf": feature_crf}


def _features(text: str) -> list[list[str]]:
    """The characters and pairs of characters around each, and its class."""
    padded = "^" * REACH + fold(text).replace("\0", " ") + "$" * REACH
    spans = [(start, start + size) for size in (1, 2) for start in range(2 * REACH + 2 - size)]
    return [
        [unicodedata.category(character), *(f"{a}{b}{padded[at + a : at + b]}" for a, b in spans)]
        for at, character in enumerate(text)
    ]


def _outer_tags(example: Example, scheme: TagScheme) -> Ints:
    return scheme.encode_layers(len(example.passage.text), example.mentions, 1)[:, 0]


def _read(passage: Passage, tags: Ints, scheme: TagScheme) -> Example:
    """A mention runs from a tag that opens one to the last tag of its label before the next."""
    mentions, start = [], 0
    for (_, label), run in groupby(zip(np.cumsum(scheme.opens[tags]), scheme.label_of[tags], strict=True)):
        end = start + len(list(run))
        if scheme.opens[tags[start]]:
            mentions.append(Mention(start, end, scheme.labels[label]))
        start = end
    return Example(passage, mentions)
