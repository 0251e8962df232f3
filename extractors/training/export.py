"""A compact network as an int8 ONNX file."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from extractors.tagger import Batch
from extractors.training.network import Network


class _Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, object] | None:
        batch = next(self._batches, None)
        return batch._asdict() if batch else None


def export_onnx(network: Network, calibration: Sequence[Batch], path: Path) -> None:
    """Quantise statically: dynamic scales would make a text's result depend on its neighbours in the batch."""
    rows, grid = {0: "batch"}, {0: "batch", 1: "characters"}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        full = Path(folder) / "full.onnx"
        torch.onnx.export(
            network.cpu().eval(),
            tuple(torch.from_numpy(array) for array in calibration[0]),
            full,
            input_names=list(Batch._fields),
            output_names=["emissions"],
            dynamic_axes={"ids": grid, "lengths": rows, "roles": rows, "emissions": grid},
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
