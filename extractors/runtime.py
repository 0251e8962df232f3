"""What the tagger asks of a network, and a compact model's answer to it in ONNX Runtime."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from extractors.alphabet import Alphabet
from extractors.decoding import Floats, Ints, Transitions
from extractors.model_folder import PAIR_WEIGHTS, WEIGHTS, Manifest
from extractors.pairs import Pairs
from graph.errors import KgError
from graph.records import Passage


class Batch(NamedTuple):
    ids: Ints
    lengths: Ints
    roles: Ints
    texts: list[str]

    def arrays(self) -> dict[str, Ints]:
        return {"ids": self.ids, "lengths": self.lengths, "roles": self.roles}


class Runtime(NamedTuple):
    read: Callable[[Batch], Floats]
    """For each character of a padded batch: each layer's tag scores, then the features that `relate` takes."""
    relate: Callable[[Floats, Pairs], Floats]
    """The probability of each relation for each pair."""
    transitions: Transitions | None = None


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
    texts = [passage.text for passage in passages]
    role_ids = np.array([numbers.get(passage.role, 0) for passage in passages], dtype=np.int64)
    return Batch(*alphabet.encode(texts), role_ids, texts)


def onnx_runtime(folder: Path, manifest: Manifest) -> Runtime:
    """On one thread, since processes scale better."""
    sessions = {name: onnx_session(folder / name) for name in manifest.files if name.endswith(".onnx")}
    return Runtime(
        lambda batch: sessions[WEIGHTS["compact"]].run(None, batch.arrays())[0],
        lambda features, pairs: sessions[PAIR_WEIGHTS].run(None, {"features": features} | pairs._asdict())[0],
    )


def onnx_session(path: Path) -> Any:
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Memory patterns are planned for each input shape, and few batches share one.
    options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidProtobuf) as error:
        raise KgError(f"{path} is damaged. Copy the model again.") from error
