"""Results on stdout; progress and complaints on stderr."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import orjson

from graph.progress import Progress

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
LOG_SECONDS = 30


def say(lines: Iterable[str], *, error: bool = False) -> None:
    """Users' text cannot move the cursor or recolour the terminal."""
    for line in lines:
        print(CONTROL.sub(" ", line), file=sys.stderr if error else sys.stdout)


def write(blocks: Iterable[bytes]) -> None:
    """UTF-8, whatever the console's own encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(blocks)
    sys.stdout.buffer.flush()


def write_json(value: Any) -> None:
    write([orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)])


def write_json_lines(blocks: Iterable[bytes], *, as_list: bool) -> None:
    """`as_list` makes the lines one JSON value, still without holding them all."""
    if not as_list:
        write(blocks)
        return
    write([b"["])
    joined = (block.rstrip(b"\n").replace(b"\n", b",\n") for block in blocks if block)
    write(b",\n" * bool(number) + block for number, block in enumerate(joined))
    write([b"]\n"])


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()
        first = ("", last, 0.0)

        def log(task: str, fraction: float) -> None:
            nonlocal last, first
            now = time.monotonic()
            if task != first[0]:
                first = task, now, fraction
            if now - last >= LOG_SECONDS and fraction > first[2]:
                last, left = now, (now - first[1]) * (1 - fraction) / (fraction - first[2])
                say([f"{task}: {fraction:.0%}, {timedelta(seconds=round(left))} left"], error=True)

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        bar = display.add_task("", total=1.0, visible=False)

        def show(task: str, fraction: float) -> None:
            if (name := CONTROL.sub(" ", task)) != display.tasks[0].description:
                display.reset(bar, description=name, visible=True)
            display.update(bar, completed=fraction)

        yield show
