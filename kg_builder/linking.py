"""`kg link` and `kg map`: the matches between two lists, with no workspace."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from graph.errors import KgError
from graph.exports.spreadsheets import add_table, workbook
from graph.files import find_files
from kg_builder.matrix import Entry, add_matrix
from kg_builder.pack import SHIPPED_LINKER
from kg_builder.paths import PathLike, Paths, as_paths
from kg_builder.readers.links import read_links
from kg_builder.readers.names import read_names
from linkers import matching
from linkers.model import LinkModel
from linkers.ranking import SHORTLIST, Ranker
from linkers.wording import Item

Note = Callable[[str], object]


def link(
    names: Paths,
    to: Paths,
    *,
    top: int = 3,
    model: PathLike | None = None,
    column: str | None = None,
    to_column: str | None = None,
    out: PathLike | None = None,
    note: Note = lambda _: None,
) -> list[dict[str, Any]]:
    """For each name, its `top` likeliest terms, and as `linked` those that it is: none, one or several.

    `out` names a workbook to write. `note` is called with whatever was read otherwise than written.
    """
    linker, lefts, rights = _inputs(names, to, top, model, column, to_column, out, [], note)
    distinct = list(dict.fromkeys(lefts))
    rankings = dict(zip(distinct, matching.link(linker, distinct, rights, max(top, SHORTLIST)), strict=True))
    rows: list[dict[str, Any]] = [
        {
            "left": left.name,
            "linked": [rights[match.right].name for match in rankings[left].answer(linker.manifest)],
            "matches": [
                {"right": rights[right].name, "score": score} for right, score, _ in rankings[left].matches[:top]
            ],
        }
        for left in lefts
    ]
    if out:
        header = [
            "名称 Name",
            "链接到 Linked to",
            *(f"{word} {n}" for n in range(1, top + 1) for word in ("候选 Match", "得分 Score")),
        ]
        cells = ([r["left"], "\n".join(r["linked"]), *(v for m in r["matches"] for v in m.values())] for r in rows)
        with workbook(Path(out)) as book:
            add_table(book, "链接 Links", header, cells, [34, 34, *[34, 12] * top])
    return rows


def map_elements(
    left: Paths,
    right: Paths,
    *,
    known: Paths = (),
    top: int = 3,
    model: PathLike | None = None,
    column: str | None = None,
    to_column: str | None = None,
    out: PathLike | None = None,
    note: Note = lambda _: None,
) -> list[dict[str, Any]]:
    """For each left element, its known links and then the `top` likeliest other right ones, each with its reason.

    It learns from the links in `known`. `out` names a workbook for the traceability matrix.
    """
    linker, lefts, rights = _inputs(left, right, top, model, column, to_column, out, as_paths(known), note)
    lefts, links = _distinct(lefts), _known_links(linker, as_paths(known), rights, note)
    ranker = Ranker(linker, rights, [*linker.known.links, *links])
    described = {name: Item(name) for name, _ in links} | {item.name: item for item in lefts}
    weights = matching.weights_for(ranker, list(described.values()))
    rows: list[dict[str, Any]] = []
    size = max(SHORTLIST, top + max(len(ranker.known_for(item.name)) for item in lefts))
    for item, (matches, _) in zip(lefts, matching.rank(ranker, lefts, weights, size, explained=top), strict=True):
        count = len(ranker.known_for(item.name))
        found = [
            {
                "right": rights[m.right].name,
                "score": m.score,
                "status": "known" if n < count else "proposed",
                "reason": m.reason,
            }
            for n, m in enumerate(matches[: count + top])
        ]
        rows.append({"left": item.name, "matches": found})
    if out:
        entries = [Entry(row["left"], **match) for row in rows for match in row["matches"]]
        matched = {entry.right for entry in entries}
        with workbook(Path(out)) as book:
            add_matrix(book, "矩阵 Matrix", [item.name for item in lefts], entries)
            add_table(
                book,
                "映射 Links",
                ["左 Left", "右 Right", "状态 Status", "得分 Score", "理由 Reason"],
                entries,
                [36, 36, 12, 10, 80],
            )
            add_table(book, "未映射 Unmatched", ["右 Right"], ([i.name] for i in rights if i.name not in matched), [50])
    return rows


def _inputs(
    left: Paths,
    right: Paths,
    top: int,
    model: PathLike | None,
    column: str | None,
    to_column: str | None,
    out: PathLike | None,
    others: list[Path],
    note: Note,
) -> tuple[LinkModel, list[Item], list[Item]]:
    if top < 1:
        raise KgError("--top is a count, from 1 up.")
    if out and Path(out).suffix.lower() != ".xlsx":
        raise KgError(f"{out} must end in .xlsx.")
    if out and Path(out).resolve() in {
        file.resolve() for file in find_files([*as_paths(left), *as_paths(right), *others])
    }:
        raise KgError(f"{out} is one of the inputs. Write to another path.")
    notes: list[str] = []
    lefts, rights = (
        read_names(as_paths(left), notes, column),
        read_names(as_paths(right), notes, to_column, are_terms=True),
    )
    for line in notes:
        note(line)
    return LinkModel.load(Path(model) if model else SHIPPED_LINKER), lefts, _distinct(rights)


def _distinct(items: Sequence[Item]) -> list[Item]:
    """A name that stands twice keeps its first description."""
    found: dict[str, Item] = {}
    for item in items:
        found[item.name] = found[item.name] if item.name in found and found[item.name].description else item
    return list(found.values())


def _known_links(model: LinkModel, paths: list[Path], rights: Sequence[Item], note: Note) -> list[tuple[str, str]]:
    """Each turned to lead to the right list."""
    if not paths:
        return []
    notes: list[str] = []
    pairs = [pair[:2] for pair in read_links(paths, notes).pairs if pair.is_link and pair.right]
    texts = {model.wording(item.name).text for item in rights}
    ways = ([way for way in (pair, pair[::-1]) if model.wording(way[1]).text in texts] for pair in pairs)
    links = [found[0] for found in ways if found]
    if not links:
        raise KgError(f"None of the {len(pairs):,} known links names an element of the right list.")
    if len(links) < len(pairs):
        notes.append(f"{len(pairs) - len(links):,} of the {len(pairs):,} known links name nothing in the right list")
    for line in notes:
        note(line)
    return links
