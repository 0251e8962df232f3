"""Entity resolution: how well the shipped linker merges, and what many names cost."""

import csv
import random
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import kg_builder
from benchmarks.measure import kg, row, table
from benchmarks.records import corpus
from kg_builder.pack import SHIPPED_LINKER
from linkers.model import LinkModel

ADDED = 100
BLOCK = 500
SEARCHED_SHARE = 0.05


def measure_accuracy() -> None:
    table("Automatic merges, on model-written and model-labelled pairs", "", "Pairs", "Precision", "Recall")
    for file in sorted((SHIPPED_LINKER.with_name("corpus") / "test").iterdir(), reverse=True):
        scores = kg_builder.evaluate(file, task="link")
        row(f"`{file.name}`", scores["pair_count"], f"{scores['precision']:.3f}", f"{scores['recall']:.3f}")


def measure(scratch: Path, count: int) -> None:
    """All of one type, from a column, beside a symptom that is tagged once."""
    names = simulated_names(count + ADDED)
    files = write_names(scratch / "names.csv", names[:count]), write_names(scratch / "more.csv", names[count:])
    first, added = (kg("build", file, "--pack", "railway", "-w", scratch / "resolved", cores=1) for file in files)
    table(f"Resolving {count:,} distinct names, on one core", "", "CPU seconds", "Peak, MB")
    row("Encoding them, and one exact blocked search", f"{_encode_and_search(names[:count]):.1f}", "")
    row("`kg build`, whole", f"{first.cpu_seconds:.1f}", f"{first.megabytes:.0f}")
    row(f"`kg build`, {ADDED} more", f"{added.cpu_seconds:.1f}", f"{added.megabytes:.0f}")


def simulated_names(count: int) -> list[str]:
    """A piece of equipment and a symptom or cause, each as the railway corpus words them."""
    spans = [(m.label, example.passage.text[m.start : m.end]) for example in corpus() for m in example.mentions]
    starts = [text for label, text in spans if label == "Position"]
    ends = [text for label, text in spans if label in ("Phenomenon", "Cause")]
    chance, names = random.Random(0), dict[str, None]()
    while len(names) < count:
        names[chance.choice(starts) + chance.choice(ends)] = None
    return list(names)


def write_names(path: Path, names: list[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["故障现象", "故障设备"], *(["黑屏", name] for name in names)])
    return path


def _encode_and_search(names: list[str]) -> float:
    """The search is timed on a share of its rows."""
    model, started = LinkModel.load(SHIPPED_LINKER), time.process_time()
    vectors = model.vectors([model.wording(name).text for name in names]).astype(np.float32)
    encoded, rows = time.process_time(), max(BLOCK, round(SEARCHED_SHARE * len(names) / BLOCK) * BLOCK)
    with threadpool_limits(1):
        for at in range(0, rows, BLOCK):
            (vectors[at : at + BLOCK] @ vectors.T).argmax(axis=1)
    return encoded - started + (time.process_time() - encoded) * len(names) / rows
