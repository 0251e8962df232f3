"""Passages to mentions and relations, through a teacher or a compact model alike."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from extractors.alphabet import Alphabet, real_positions
from extractors.decoding import Decoder, Floats, Ints, Transitions
from extractors.examples import assemble, triples
from extractors.model_folder import ALPHABET, Manifest
from extractors.pairs import candidates
from extractors.runtime import Runtime, by_length, encode, onnx_runtime
from extractors.tags import TagScheme
from graph.errors import MissingExtraError
from graph.records import Example, Mention, Passage, Relation

WINDOW = 320
MARGIN = 64
BATCH_CHARACTERS = 1536
DECODE_CHARACTERS = 32_768
DECODE_CELLS = 4_000_000
FAINTEST_RELATION = 0.01


class _Group(NamedTuple):
    """Windows that are decoded together, longest first."""

    indices: list[int]
    lengths: Ints
    emissions: list[Floats]
    features: Floats


class Tagger:
    def __init__(self, manifest: Manifest, alphabet: Alphabet, runtime: Runtime) -> None:
        self.manifest = manifest
        self.alphabet = alphabet
        self.runtime = runtime
        self.scheme = TagScheme(manifest.labels)
        learned = runtime.transitions and Transitions(*(part / manifest.temperature for part in runtime.transitions))
        self._decoder = Decoder(self.scheme, learned)

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = Manifest.read(folder)
        alphabet = Alphabet.read(folder / ALPHABET)
        if manifest.kind == "compact":
            return cls(manifest, alphabet, onnx_runtime(folder, manifest))
        try:
            from extractors.training.teacher import load_teacher
        except ImportError as error:
            raise MissingExtraError("A teacher model", "train") from error
        return cls(manifest, alphabet, load_teacher(folder, manifest, alphabet).runtime())

    def tag(self, passages: Sequence[Passage]) -> list[Example]:
        """Each passage with what was found in it. A passage's result does not depend on the others."""
        owners, windows = [], []
        for number, passage in enumerate(passages):
            text = passage.text
            if not text or text.isspace():
                continue
            for offset in range(0, max(1, len(text) - 2 * MARGIN), WINDOW - 2 * MARGIN):
                owners.append((number, offset))
                windows.append(
                    passage if len(text) <= WINDOW else Passage(text[offset : offset + WINDOW], passage.role)
                )

        found: dict[int, Example] = {}
        parts: dict[int, list[tuple[int, Example, Sequence[list[Mention]]]]] = {}
        for group in self._groups(windows):
            examples, layers = self._decode(group, windows)
            if self.manifest.relations:
                examples = [self._surest(example) for example in self._relate(group, examples)]
            for index, example, layered in zip(group.indices, examples, layers, strict=True):
                number, offset = owners[index]
                if example.passage is passages[number]:
                    found[number] = example
                else:
                    parts.setdefault(number, []).append((offset, example, layered))
        found |= {number: _stitched(passages[number], sorted(seen)) for number, seen in parts.items()}
        return [found.get(number) or Example(passage, []) for number, passage in enumerate(passages)]

    def beliefs(self, windows: Sequence[Passage]) -> Iterator[tuple[Example, Floats]]:
        """In no set order: the mentions with every relation's probability, and each tag's by character and layer."""
        for group in self._groups(windows):
            examples, _ = self._decode(group, windows)
            tags = np.stack([self._decoder.marginals(layer, group.lengths) for layer in group.emissions], axis=1)
            related = self._relate(group, examples) if self.manifest.relations else examples
            yield from zip(related, np.split(tags, np.cumsum(group.lengths)[:-1]), strict=True)

    def _groups(self, windows: Sequence[Passage]) -> Iterator[_Group]:
        """The network is fastest on batches that fit the cache, the decoder on many of those together."""
        lengths = np.array([len(window.text) for window in windows], dtype=np.int64)
        tags, layers = self.scheme.size, self.manifest.layers
        enough = min(DECODE_CHARACTERS, DECODE_CELLS // tags ** (2 if self.runtime.transitions else 1))
        group: list[int] = []
        parts: list[Floats] = []
        done = size = 0
        for indices in by_length(lengths.tolist(), BATCH_CHARACTERS):
            batch = encode([windows[index] for index in indices], self.alphabet, self.manifest.roles)
            parts.append(self.runtime.read(batch)[real_positions(batch.lengths)])
            group += indices
            done, size = done + len(indices), size + len(parts[-1])
            if size >= enough or done == len(windows):
                *scores, features = np.split(np.concatenate(parts), tags * np.arange(1, layers + 1), axis=1)
                emissions = [layer / np.float32(self.manifest.temperature) for layer in scores]
                yield _Group(group, lengths[group], emissions, np.ascontiguousarray(features))
                group, parts, size = [], [], 0

    def _decode(self, group: _Group, windows: Sequence[Passage]) -> tuple[list[Example], list[Sequence[list[Mention]]]]:
        """Each window's mentions, together and layer by layer."""
        by_layer = [self._decoder.decode(emissions, group.lengths) for emissions in group.emissions]
        if least := self.manifest.least_score:
            by_layer = [[[m for m in mentions if m.score >= least] for mentions in layer] for layer in by_layer]
        layers: list[Sequence[list[Mention]]] = list(zip(*by_layer, strict=True))
        examples = [
            assemble(windows[index], dict(enumerate(chain(*each))))
            if any(each[1:])
            else Example(windows[index], each[0])
            for index, each in zip(group.indices, layers, strict=True)
        ]
        return examples, layers

    def _relate(self, group: _Group, examples: list[Example]) -> list[Example]:
        pairs = candidates(examples, self.manifest.labels, self.manifest.reach)
        if not len(pairs.ends):
            return examples
        chances = self.runtime.relate(group.features, pairs)
        rows, kinds = np.nonzero(chances >= FAINTEST_RELATION)
        places = [(n, place) for n, example in enumerate(examples) for place in range(len(example.mentions))]
        relations: list[list[Relation]] = [[] for _ in examples]
        for (head, tail), kind, chance in zip(
            pairs.ends[rows].tolist(), kinds.tolist(), chances[rows, kinds].tolist(), strict=True
        ):
            number, place = places[head]
            relations[number].append(Relation(place, places[tail][1], self.manifest.relations[kind], chance))
        return [example._replace(relations=each) for example, each in zip(examples, relations, strict=True)]

    def _surest(self, example: Example) -> Example:
        """A relation is only as sure as its less sure end."""
        mentions = example.mentions
        scored = (
            Relation(head, tail, label, round(chance * min(mentions[head].score, mentions[tail].score), 3))
            for head, tail, label, chance in example.relations
        )
        return example._replace(relations=tuple(r for r in scored if r.score >= self.manifest.threshold))


def _stitched(passage: Passage, windows: Sequence[tuple[int, Example, Sequence[list[Mention]]]]) -> Example:
    kept: list[list[Mention]] = [[] for _ in windows[0][2]]
    for offset, _, layers in windows:
        for so_far, mentions in zip(kept, layers, strict=True):
            _stitch(so_far, mentions, offset, len(passage.text))
    relations = [triple for offset, example, _ in windows for triple in triples(example, offset)]
    return assemble(passage, {mention[:3]: mention for mention in chain(*kept)}, relations)


def _stitch(kept: list[Mention], mentions: list[Mention], offset: int, length: int) -> None:
    """Add what one window saw away from its margins. The earlier window wins where two disagree."""
    low = MARGIN if offset else 0
    high = WINDOW - MARGIN if offset + WINDOW < length else WINDOW
    for start, end, label, score in mentions:
        if end <= low or start >= high:
            continue
        if not kept or kept[-1].end <= offset + start:
            kept.append(Mention(offset + start, offset + end, label, score))
        elif kept[-1].end == offset + 2 * MARGIN < offset + end:
            # The earlier window's edge cut this mention short.
            kept[-1] = kept[-1]._replace(end=offset + end)
