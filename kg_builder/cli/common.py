"""What the verbs share: their usual options, and how a result is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import kg_builder
from kg_builder import KgError
from kg_builder.cli import terminal

PACK_HELP = "A shipped pack, such as railway, or a pack folder."
Folder = Annotated[Path | None, typer.Option("--workspace", "-w", help="The workspace.  [default: ./kg-workspace]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
AnyPack = Annotated[str | None, typer.Option(help=PACK_HELP)]
Columns = Annotated[list[str] | None, typer.Option("--column", metavar="HEADER=ROLE", help="Give a column a role.")]
Model = Annotated[Path | None, typer.Option(help="A model folder, in place of the pack's own.")]


@contextmanager
def opened(folder: Path | None) -> Iterator["kg_builder.Workspace"]:
    with terminal.progress() as progress:
        yield kg_builder.Workspace(folder or "kg-workspace", progress)


def choices(pairs: list[str] | None) -> dict[str, str]:
    parts = [pair.replace("＝", "=").rpartition("=") for pair in pairs or ()]
    for header, sign, role in parts:
        if not header or not role:
            raise KgError(f"--column {header}{sign}{role} should be HEADER=ROLE, such as 情况摘要=text.")
    return {header: role for header, _, role in parts}


def show(result: Any, as_json: bool, describe: Callable[[Any], Iterable[str]]) -> None:
    if as_json:
        terminal.write_json(result)
    else:
        terminal.say(describe(result))
