"""The verbs that match names and elements, and those that ask about an architecture."""

from pathlib import Path
from typing import Annotated

import typer

import kg_builder
from kg_builder.cli import link_wording as wording
from kg_builder.cli import terminal
from kg_builder.cli.common import AnyPack, Folder, Json, opened, show

app = typer.Typer()

LIST = "A spreadsheet, or a name on each line."
Top = Annotated[int, typer.Option(min=1, help="Matches for each name.")]
Linker = Annotated[Path | None, typer.Option(help="A linker's folder, in place of the shipped one.")]
Column = Annotated[str | None, typer.Option(metavar="HEADER", help="The first list's column.")]
ToColumn = Annotated[str | None, typer.Option(metavar="HEADER", help="The second list's column.")]


@app.command()
def link(
    names: Annotated[list[Path], typer.Argument(help=LIST)],
    to: Annotated[list[Path], typer.Option(metavar="TERMS", help=LIST)],
    top: Top = 3,
    model: Linker = None,
    column: Column = None,
    to_column: ToColumn = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Also write them to this xlsx file.")] = None,
    json: Json = False,
) -> None:
    """Find each name's standard term, or that it has none."""
    result = kg_builder.link(names, to, top=top, model=model, column=column, to_column=to_column, out=out, note=_note)
    show(result, json, wording.links)


@app.command("map")
def map_elements(
    left: Annotated[Path, typer.Argument(help=LIST)],
    right: Annotated[Path, typer.Argument(help=LIST)],
    known: Annotated[list[Path] | None, typer.Option(help="Links to learn from: pairs, or a flow table.")] = None,
    top: Top = 3,
    model: Linker = None,
    column: Column = None,
    to_column: ToColumn = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write the traceability matrix, as xlsx.")] = None,
    json: Json = False,
) -> None:
    """Rank the elements of one list that each of another's maps to."""
    result = kg_builder.map_elements(
        left, right, known=known or (), top=top, model=model, column=column, to_column=to_column, out=out, note=_note
    )
    show(result, json, wording.mappings)


@app.command()
def flows(
    name: Annotated[str | None, typer.Argument(help="A data flow, or any element in it.  [default: all]")] = None,
    sender: Annotated[str | None, typer.Option("--from", help="Only what this element sends.")] = None,
    receiver: Annotated[str | None, typer.Option("--to", help="Only what this element receives.")] = None,
    pack: AnyPack = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Who sends what to whom."""
    with opened(workspace) as graph:
        result = graph.flows(name, sender=sender, receiver=receiver, pack=pack)
    show(result, json, wording.flows)


@app.command()
def gaps(pack: AnyPack = None, workspace: Folder = None, json: Json = False) -> None:
    """List the functions that are allocated to nothing, and the elements that nothing uses."""
    with opened(workspace) as graph:
        result = graph.gaps(pack)
    show(result, json, wording.gaps)


@app.command()
def impact(
    name: Annotated[str, typer.Argument(help="An element's name or code.")],
    hops: Annotated[int, typer.Option(min=1, help="How far to follow flows and allocations.")] = 1,
    pack: AnyPack = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """List what a change to one element would touch."""
    with opened(workspace) as graph:
        result = graph.impact(name, hops=hops, pack=pack)
    show(result, json, wording.impact)


def _note(text: str) -> None:
    terminal.say([f"Note: {text}."], error=True)
