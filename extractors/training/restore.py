"""A compact model's ONNX files as a network that can be trained further."""

from pathlib import Path

import numpy as np
import onnx
import torch

from extractors.model_folder import Manifest, Saved
from extractors.training.encoders import CharacterEncoder
from extractors.training.network import Network

# ONNX stacks an LSTM's gates as input, output, forget, cell; torch as input, forget, cell, output.
GATES = [0, 2, 3, 1]


def continued(folder: Path, manifest: Manifest, with_labels: bool) -> Network:
    """A network for `manifest` that starts from the folder's; `with_labels`, from its labels and relations too."""
    old = Manifest.read(folder)
    weights = saved_weights(folder, old)
    network = Network(manifest, CharacterEncoder(weights["encoder.characters.weight"], len(manifest.roles)))
    state = network.state_dict()

    def carry(name: str, rows: dict[int, int]) -> None:
        state[name][list(rows)] = weights[name][list(rows.values())]

    def shared(new: list[str], earlier: list[str]) -> dict[int, int]:
        return {n: earlier.index(name) for n, name in enumerate(new) if name in earlier}

    state["encoder.roles.weight"][:] = weights["encoder.roles.weight"][0]
    carry("encoder.roles.weight", shared(manifest.roles, old.roles))
    by_row: dict[str, dict[int, int]] = {}
    if with_labels:
        labels, old_tags = shared(manifest.labels, old.labels), 1 + 4 * len(old.labels)
        tags = {0: 0} | {1 + 4 * a + part: 1 + 4 * b + part for a, b in labels.items() for part in range(4)}
        rows = {n * network.tags + a: n * old_tags + b for n in range(old.layers) for a, b in tags.items()}
        features = len(weights["output.bias"]) - old.layers * old_tags
        rows |= {n: n for n in range(-features, 0)}
        relations = shared(manifest.relations, old.relations)
        by_row = {"output.weight": rows, "output.bias": rows, "pairs.labels.weight": labels}
        by_row |= {"pairs.output.weight": relations, "pairs.output.bias": relations}
    for name in weights:
        if name in by_row:
            carry(name, by_row[name])
        elif name.startswith(("convolutions.", "lstms.", *(["pairs."] if with_labels else []))):
            state[name].copy_(weights[name])
    return network


def saved_weights(folder: Path, saved: Saved) -> dict[str, torch.Tensor]:
    files = [folder / name for name in saved.files if name.endswith(".onnx")]
    return {name: torch.tensor(array) for file in files for name, array in _weights(file).items()}


def _weights(path: Path) -> dict[str, np.ndarray]:
    """By torch's names, which the exporter keeps for biases and embeddings, and leaves in the nodes' for the rest."""
    graph = onnx.load(path).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    weights = {name: array for name, array in stored.items() if name.endswith((".weight", ".bias"))}
    for node in graph.node:
        module = ".".join(node.name.split("/")[1:-1])
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            values, scale, zero = (stored[name] for name in node.input)
            stored[node.output[0]] = (values.astype(np.float32) - zero) * scale
        elif node.op_type == "MatMul":
            weights[f"{module}.weight"] = stored[node.input[1]].T
        elif node.op_type == "LSTM":
            inputs, hidden, biases = (stored[name][0] for name in node.input[1:4])
            parts = zip(
                ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), (inputs, hidden, *np.split(biases, 2)), strict=True
            )
            weights |= {f"{module}.{name}_l0": np.concatenate([np.split(a, 4)[g] for g in GATES]) for name, a in parts}
    return weights
