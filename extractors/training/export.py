"""A compact network as ONNX files, its convolutions in int8."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static
from torch import Tensor, nn

from extractors.model_folder import PAIR_WEIGHTS, WEIGHTS
from extractors.pairs import CLUES, Pairs
from extractors.runtime import Batch
from extractors.training.body import Body
from extractors.training.layers import PAIR_FEATURES, PairScorer
from extractors.training.network import Network


class _Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, object] | None:
        batch = next(self._batches, None)
        return dict(batch.arrays()) if batch else None


class _Probabilities(nn.Module):
    def __init__(self, pairs: PairScorer) -> None:
        super().__init__()
        self.pairs = pairs

    def forward(self, *inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.pairs(*inputs))


def export_onnx(network: Body, calibration: Sequence[Batch], folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _export_reading(network.cpu().eval(), calibration, folder / WEIGHTS["compact"])
        if isinstance(network, Network) and network.pairs is not None:
            names = ["features", *Pairs._fields]
            torch.onnx.export(
                _Probabilities(network.pairs).eval(),
                (torch.zeros(2, PAIR_FEATURES), *(torch.zeros(2, width, dtype=torch.int64) for width in (3, 2, CLUES))),
                folder / PAIR_WEIGHTS,
                input_names=names,
                output_names=["chances"],
                dynamic_axes={name: {0: f"{name}_rows"} for name in [*names, "chances"]},
                dynamo=False,
            )


def _export_reading(network: Body, calibration: Sequence[Batch], path: Path) -> None:
    """Quantise statically: dynamic scales would make a text's result depend on its neighbours in the batch."""
    rows, grid = {0: "batch"}, {0: "batch", 1: "characters"}
    is_tagger = isinstance(network, Network)
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder) / "full.onnx"
        torch.onnx.export(
            network,
            tuple(torch.from_numpy(array) for array in calibration[0].arrays().values()),
            full,
            input_names=list(calibration[0].arrays()),
            output_names=["outputs"],
            dynamic_axes={"ids": grid, "lengths": rows, "roles": rows, "outputs": grid if is_tagger else rows},
            dynamo=False,
        )
        products = [node.name for node in onnx.load(full).graph.node if node.name.endswith("product/MatMul")]
        logging.disable(logging.WARNING)
        try:
            quantize_static(
                full,
                path,
                _Calibration(calibration),
                quant_format=QuantFormat.QDQ,
                nodes_to_quantize=products,
                activation_type=QuantType.QUInt8,
                per_channel=True,
                # Seven-bit weights cannot saturate the int8 kernels of processors without VNNI.
                reduce_range=True,
                extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
            )
        finally:
            logging.disable(logging.NOTSET)
