"""`kg build` beside extraction alone, and the questions on what it built."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measure import kg, row, table
from benchmarks.records import write_log
from kg_builder import Workspace

QUESTION = "道岔反位无表示"


def built_workspace(scratch: Path, records: int) -> Path:
    folder = scratch / "short"
    if not folder.exists():
        write_log(scratch / "short.csv", records, longest=50)
        kg("build", scratch / "short.csv", "--pack", "railway", "-w", folder)
    return folder


def measure(scratch: Path, records: int) -> None:
    table(
        f"Building {records:,} distinct records",
        "Mean length",
        "Extract, s",
        "Build, s",
        "Ratio",
        "Peak, MB",
        "Rerun, s",
        "Of the first",
    )
    # Short records are the harder case: tagging is then the smallest share of the work.
    for name, longest in (("short", 50), ("long", 320)):
        log = scratch / f"{name}.csv"
        length = write_log(log, records, longest) / records
        alone = kg("extract", log, "--pack", "railway").seconds
        first, again = (kg("build", log, "--pack", "railway", "-w", scratch / name) for _ in range(2))
        ratio, share = f"{first.seconds / alone:.2f}x", f"{again.seconds / first.seconds:.1%}"
        row(
            f"{length:.0f}",
            f"{alone:.1f}",
            f"{first.seconds:.1f}",
            ratio,
            f"{first.megabytes:.0f}",
            f"{again.seconds:.2f}",
            share,
        )


def measure_questions(scratch: Path, records: int) -> None:
    write_log(scratch / "small.csv", 1000, longest=50, seed=1)
    kg("build", scratch / "small.csv", "--pack", "railway", "-w", scratch / "small")
    folders = [scratch / "small", built_workspace(scratch, records)]
    report, export = scratch / "report.xlsx", scratch / "export.jsonl"
    verbs: dict[str, tuple[list[object], Callable[[Workspace], object]]] = {
        "diagnose": ([QUESTION], lambda workspace: workspace.diagnose(QUESTION)),
        "status": ([], Workspace.status),
        "report": (["-o", report], lambda workspace: workspace.report(path=report)),
        "export": (["-o", export], lambda workspace: workspace.export(export)),
    }
    table(
        "Other verbs, seconds", "", "Command, 1,000 records", "API, 1,000", f"Command, {records:,}", f"API, {records:,}"
    )
    for verb, (arguments, call) in verbs.items():
        times = []
        for folder in folders:
            times += [kg(verb, *arguments, "-w", folder).seconds, _second_call(partial(call, Workspace(folder)))]
        row(f"`{verb}`", *(f"{seconds:.2f}" for seconds in times))


def _second_call(call: Callable[[], object]) -> float:
    call()
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
