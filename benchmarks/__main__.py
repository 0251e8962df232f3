"""Prints the tables of docs/benchmarks.md. Needs Linux, to pin commands to cores."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import accuracy, building, extraction, syncing


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "accuracy": lambda: accuracy.measure(scratch, options.teacher, options.data),
        "extract": lambda: extraction.measure(scratch, options.teacher),
        "build": lambda: building.measure(scratch),
        "questions": lambda: building.measure_questions(scratch),
        "sync": lambda: syncing.measure(scratch),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--teacher", type=Path, help="the teacher's folder, as `make model` leaves it")
    parser.add_argument("--data", type=Path, help="the folder that holds faults/, the real logs")
    options = parser.parse_args()
    # A build would otherwise end by syncing to the developer's own database.
    for name in ("NEO4J_URI", "NEO4J_DATABASE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, measure in parts.items():
            if name in options.only:
                measure()


main()
