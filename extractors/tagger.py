"""Passages to mentions, through a teacher or a compact model alike."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from extractors.alphabet import Alphabet, real_positions
from extractors.decoding import Decoder, Floats, Ints, Transitions
from extractors.model_folder import ALPHABET, WEIGHTS, Manifest
from extractors.tags import TagScheme
from graph.errors import KgError, MissingExtraError
from graph.records import Mention, Passage

WINDOW = 320
MARGIN = 64
BATCH_CHARACTERS = 1536
DECODE_CHARACTERS = 32_768


class Batch(NamedTuple):
    ids: Ints
    lengths: Ints
    roles: Ints


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices, longest first, in groups whose padded size stays within the budget."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, budget // lengths[order[start]])
        yield order[start : start + size]
        start += size


def encode(passages: Sequence[Passage], alphabet: Alphabet, roles: list[str]) -> Batch:
    """A role that the model never learned reads as its first one, plain text."""
    numbers = {role: number for number, role in enumerate(roles)}
    ids, lengths = alphabet.encode([passage.text for passage in passages])
    return Batch(ids, lengths, np.array([numbers.get(passage.role, 0) for passage in passages], dtype=np.int64))


class Tagger:
    def __init__(
        self,
        manifest: Manifest,
        alphabet: Alphabet,
        network: Callable[[Batch], Floats],
        transitions: Transitions | None = None,
    ) -> None:
        self.manifest = manifest
        self.alphabet = alphabet
        self._network = network
        self._decoder = Decoder(TagScheme(manifest.labels), transitions)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A compact model runs on one thread, since processes scale better; a teacher runs as torch is set."""
        manifest = Manifest.read(folder)
        alphabet = Alphabet.read(folder / ALPHABET)
        if manifest.kind == "compact":
            return cls(manifest, alphabet, _onnx_network(folder / WEIGHTS["compact"]))
        try:
            from extractors.training.loop import as_function
            from extractors.training.teacher import load_teacher
        except ImportError as error:
            raise MissingExtraError("A teacher model", "train") from error
        network = load_teacher(folder, manifest, alphabet)
        return cls(manifest, alphabet, as_function(network), network.transitions())

    def tag(self, passages: Sequence[Passage]) -> list[list[Mention]]:
        """The mentions of each passage, in order. A passage's result does not depend on the others."""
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

        in_window: list[list[Mention]] = [[]] * len(windows)
        for group, emissions, lengths in self._emissions(windows):
            for index, mentions in zip(group, self._decoder.decode(emissions, lengths), strict=True):
                in_window[index] = mentions

        found: list[list[Mention]] = [[] for _ in passages]
        for (number, offset), mentions in zip(owners, in_window, strict=True):
            length = len(passages[number].text)
            if length <= WINDOW:
                found[number] = mentions
            else:
                _stitch(found[number], mentions, offset, length)
        return found

    def soft_labels(self, passages: Sequence[Passage]) -> list[Floats]:
        """Tag probabilities for each character of passages that fit one window."""
        labels: list[Floats] = [np.empty(0)] * len(passages)
        for group, emissions, lengths in self._emissions(passages):
            marginals = self._decoder.marginals(emissions, lengths).astype(np.float16)
            for index, rows in zip(group, np.split(marginals, np.cumsum(lengths)[:-1]), strict=True):
                labels[index] = rows
        return labels

    def _emissions(self, passages: Sequence[Passage]) -> Iterator[tuple[list[int], Floats, Ints]]:
        """The network is fastest on batches that fit the cache, the decoder on many of those together."""
        lengths = np.array([len(passage.text) for passage in passages], dtype=np.int64)
        group: list[int] = []
        parts: list[Floats] = []
        done = size = 0
        for indices in by_length(lengths.tolist(), BATCH_CHARACTERS):
            batch = encode([passages[index] for index in indices], self.alphabet, self.manifest.roles)
            parts.append(self._network(batch)[real_positions(batch.lengths)])
            group += indices
            done, size = done + len(indices), size + len(parts[-1])
            if size >= DECODE_CHARACTERS or done == len(passages):
                yield group, np.concatenate(parts) / np.float32(self.manifest.temperature), lengths[group]
                group, parts, size = [], [], 0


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


def _onnx_network(path: Path) -> Callable[[Batch], Floats]:
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Memory patterns are planned for each input shape, and few batches share one.
    options.enable_mem_pattern = False
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidProtobuf) as error:
        raise KgError(f"{path} is damaged. Copy the model again.") from error
    return lambda batch: session.run(None, batch._asdict())[0]
