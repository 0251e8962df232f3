"""The optimisation loop of teacher and compact model, with checkpoints."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from extractors.runtime import by_length
from extractors.training.device import DEVICE
from extractors.training.lessons import Lesson
from graph.errors import CollapseError
from graph.progress import Progress

WARM_UP = 0.06
CHECKPOINT_SECONDS = 120

Step = TypeVar("Step")


class Run(NamedTuple):
    task: str
    seed: int
    checkpoint: Path
    progress: Progress


def shuffled_batches(
    lessons: Sequence[Lesson], chance: random.Random, characters: int, records: int | None = None
) -> list[list[Lesson]]:
    """Batches of like lengths, so that little time goes on padding: of so many records, or else characters."""
    pool = chance.sample(lessons, len(lessons))
    if records:
        pool.sort(key=lambda lesson: len(lesson.tags))
        batches = [pool[start : start + records] for start in range(0, len(pool), records)]
    else:
        batches = [[pool[i] for i in indices] for indices in by_length([len(x.tags) for x in pool], characters)]
    chance.shuffle(batches)
    return batches


def fit(
    network: nn.Module,
    groups: list[dict[str, Any]],
    batches: Callable[[random.Random, int], Sequence[Step]],
    loss: Callable[[Step], Tensor],
    epochs: int,
    run: Run,
) -> None:
    """Warm up, then decay linearly. Each step is seeded alone, so a resumed run equals an unbroken one."""
    network.to(DEVICE).train()
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    resume_at = (0, 0)
    if run.checkpoint.exists():
        state = torch.load(run.checkpoint, map_location=DEVICE, weights_only=True)
        with torch.no_grad():
            for name, parameter in trained.items():
                parameter.copy_(state["weights"][name])
        optimiser.load_state_dict(state["optimiser"])
        resume_at = state["next"]
    saved = time.monotonic()
    for epoch in range(resume_at[0], epochs):
        chance = random.Random(f"{run.seed} {epoch}")
        steps = batches(chance, epoch)
        for number, batch in enumerate(steps):
            seed = chance.getrandbits(32)
            if (epoch, number) < resume_at:
                continue
            torch.manual_seed(seed)
            done = (epoch + (number + 0.5) / len(steps)) / epochs
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            value = loss(batch)
            if not value.isfinite():
                raise CollapseError(f"{run.task} diverged, and no model was saved. Lower --learning-rate.")
            optimiser.zero_grad()
            value.backward()
            torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimiser.step()
            is_last = (epoch + 1, number + 1) == (epochs, len(steps))
            if is_last or time.monotonic() - saved > CHECKPOINT_SECONDS:
                partial = run.checkpoint.with_suffix(".partial")
                weights = {name: parameter.detach() for name, parameter in trained.items()}
                torch.save(
                    {"weights": weights, "optimiser": optimiser.state_dict(), "next": (epoch, number + 1)}, partial
                )
                partial.replace(run.checkpoint)
                saved = time.monotonic()
            run.progress(run.task, done)
    run.progress(run.task, 1.0)
