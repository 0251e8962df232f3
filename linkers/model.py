"""Names to vectors, through a teacher or a compact linker alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from extractors.alphabet import Alphabet
from extractors.decoding import Floats, Ints
from extractors.model_folder import ALPHABET, WEIGHTS
from extractors.runtime import onnx_session
from graph.errors import MissingExtraError
from linkers.edits import Clues
from linkers.model_folder import Known, LinkManifest, Weights
from linkers.wording import wording

Vectors = NDArray[np.int8]
Embed = Callable[[Sequence[str]], Floats]

SCALE = 256
"""Vectors are whole numbers, so that a similarity is exact and does not vary with the shape of a block."""
BATCH_CHARACTERS = 1024
NAMES_AT_ONCE = 8192
REMEMBERED = 65_536


class LinkModel:
    def __init__(self, manifest: LinkManifest, embed: Embed, known: Callable[[], Known]) -> None:
        """`embed` gives unit vectors."""
        self.manifest, self.embed, self._known = manifest, embed, known
        self.clues = Clues(self.thing_of)
        self.wording = lru_cache(REMEMBERED)(
            partial(wording, abbreviations=manifest.abbreviations, reads_words=manifest.reads_words)
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest, alphabet = LinkManifest.read(folder), Alphabet.read(folder / ALPHABET)
        if manifest.kind == "compact":
            embed: Embed = partial(_embed_compact, onnx_session(folder / WEIGHTS["compact"]), alphabet)
        else:
            try:
                from linkers.training.network import load_siamese
            except ImportError as error:
                raise MissingExtraError("A teacher model", "train") from error
            embed = load_siamese(folder, manifest, alphabet).embed
        return cls(manifest, embed, partial(Known.read, folder))

    @cached_property
    def known(self) -> Known:
        return self._known()

    def aliases_of(self, text: str) -> list[str]:
        """The wordings that training gave for the same thing."""
        return self._aliases.get(self._things.get(text, ""), [])

    def thing_of(self, text: str) -> str | None:
        """The same for all of them."""
        return self._things.get(text)

    @cached_property
    def _things(self) -> dict[str, str]:
        """A wording that several things have belongs to the one with the most."""
        groups = sorted(self.known.aliases, key=len)
        return {text: str(number) for number, wordings in enumerate(groups) for text in wordings}

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        by_thing = defaultdict(list)
        for text, thing in self._things.items():
            by_thing[thing].append(text)
        return by_thing

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Of wordings' texts."""
        distinct = sorted(dict.fromkeys(texts), key=len) or ["-"]
        parts = (self.embed(distinct[at : at + NAMES_AT_ONCE]) for at in range(0, len(distinct), NAMES_AT_ONCE))
        rounded = np.concatenate([np.clip(np.rint(SCALE * part), -127, 127).astype(np.int8) for part in parts])
        places = {text: place for place, text in enumerate(distinct)}
        return rounded[[places[text] for text in texts]]


def cosines(vectors: Vectors, others: Vectors) -> Floats:
    """Row by row."""
    products: Floats = np.einsum("ij,ij->i", vectors, others, dtype=np.int32).astype(np.float32)
    return products / SCALE**2


def all_cosines(vectors: Vectors | Floats, others: Vectors | Floats) -> Floats:
    """Of each with each."""
    return (vectors / np.float32(SCALE**2)) @ others.astype(np.float32, copy=False).T


def highest(values: Floats, count: int) -> Ints:
    """The places of the greatest values, from the top. Of equal ones, the earlier goes first."""
    places = np.flatnonzero(values >= (np.partition(values, -count)[-count] if count < len(values) else -np.inf))
    return places[np.argsort(-values[places], kind="stable")][:count]


def logistic(weights: Weights, features: dict[str, Floats]) -> NDArray[np.float64]:
    """Summed a feature at a time, so that a pair's score does not depend on the others beside it."""
    total = sum(weights[name] * values.astype(np.float64) for name, values in features.items() if name in weights)
    return np.asarray(1 / (1 + np.exp(-np.clip(total + weights["bias"], -30, 30))))


def _embed_compact(session: Any, alphabet: Alphabet, texts: Sequence[str]) -> Floats:
    """In batches of one length, so that no padding can move a vector's last bit."""
    order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    found = []
    for length, group in groupby((texts[place] for place in order), len):
        ids, lengths = alphabet.encode(list(group))
        size = max(1, BATCH_CHARACTERS // length)
        for at in range(0, len(ids), size):
            rows = lengths[at : at + size]
            found.append(session.run(None, {"ids": ids[at : at + size], "lengths": rows, "roles": 0 * rows})[0])
    vectors: Floats = np.concatenate(found)[np.argsort(order)]
    return vectors
