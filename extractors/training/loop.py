"""The optimisation loop of teacher and compact model, with a checkpoint after each epoch."""

import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor

from extractors.decoding import Floats
from extractors.tagger import Batch, by_length
from extractors.training.network import Network
from graph.errors import KgError
from graph.progress import Progress

WARM_UP = 0.06
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Item = TypeVar("Item")


def fast_arithmetic() -> torch.autocast:
    """bfloat16 where the hardware has it: three times the speed of float32."""
    has_it = torch.cuda.is_bf16_supported() if DEVICE == "cuda" else torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast(DEVICE, torch.bfloat16, enabled=bool(has_it))


def tensors(batch: Batch) -> list[Tensor]:
    return [torch.from_numpy(array).to(DEVICE) for array in batch]


def as_function(network: Network) -> Callable[[Batch], Floats]:
    """The network in the form that `Tagger` calls."""
    network.to(DEVICE).eval()

    def run(batch: Batch) -> Floats:
        with torch.inference_mode():
            emissions: Floats = network(*tensors(batch)).cpu().numpy()
        return emissions

    return run


def shuffled_batches(
    items: Iterable[Item], length: Callable[[Item], int], budget: int, chance: random.Random
) -> list[list[Item]]:
    """Batches of like lengths, so that little time goes on padding."""
    pool = list(items)
    chance.shuffle(pool)
    batches = [[pool[index] for index in indices] for indices in by_length([length(item) for item in pool], budget)]
    chance.shuffle(batches)
    return batches


def fit(
    network: Network,
    groups: list[dict[str, Any]],
    batches: Callable[[random.Random], Sequence[Item]],
    loss: Callable[[Item], Tensor],
    *,
    epochs: int,
    seed: int,
    checkpoint: Path,
    task: str,
    progress: Progress,
) -> None:
    """Warm up, then decay linearly. Each epoch is seeded alone, so a resumed run equals an unbroken one."""
    network.to(DEVICE).train()
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    first = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["epochs"]
    for epoch in range(first, epochs):
        chance = random.Random(f"{seed} {epoch}")
        torch.manual_seed(chance.getrandbits(32))
        steps = batches(chance)
        for number, batch in enumerate(steps):
            done = (epoch + (number + 0.5) / len(steps)) / epochs
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            value = loss(batch)
            if not value.isfinite():
                raise KgError(f"{task} diverged, and no model was saved. Lower --learning-rate.")
            optimiser.zero_grad()
            value.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            progress(task, done)
        partial = checkpoint.with_suffix(".partial")
        torch.save({"network": network.state_dict(), "optimiser": optimiser.state_dict(), "epochs": epoch + 1}, partial)
        partial.replace(checkpoint)
    progress(task, 1.0)
