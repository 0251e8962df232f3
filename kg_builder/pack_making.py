"""`kg pack new`: a pack folder from labels."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from extractors.examples import with_short_labels
from extractors.labels.reading import read_labels
from extractors.labels.writing import write_labels
from extractors.model_folder import CHECKPOINTS, MANIFEST, Manifest
from graph import naming
from graph.errors import KgError
from graph.progress import Progress, silent
from graph.records import Example
from kg_builder.pack import CORPUS, GENERAL_PACK, PACK_FILE, VOCABULARY, Pack, shipped_packs
from kg_builder.paths import PathLike, Paths, as_paths
from kg_builder.training import train
from linkers.vocabulary import COLUMNS

KIND = "Report"
ROLE = "INVOLVES"
ENGLISH_HEADERS = ["short text", "long text", "work order", "sentence", "summary", "comment", "notes"]
HEADING = "# Edit the names, headers and rules freely: kg build applies them. docs/packs.md describes every key.\n\n"
SPACED_WORD = re.compile(r"[A-Za-z]{2} [A-Za-z]{2}")


def new_pack(
    folder: PathLike,
    labels: Paths,
    *,
    model: PathLike | None = None,
    quick: bool = True,
    progress: Progress = silent,
    **settings: Any,
) -> dict[str, Any]:
    """A pack whose types and relations are the labels'. Its model is a copy of `model`, or is trained as by `train`."""
    folder = Path(folder)
    name, target = folder.resolve().name, folder / "model"
    if name in shipped_packs():
        raise KgError(f"{name} is a shipped pack's name. Give the folder another.")
    if folder.exists() and (folder.is_file() or any(path != target for path in folder.iterdir())):
        raise KgError(f"{folder} is not empty. Name a new folder, or retrain its model: kg train … --out {target}")
    if model and (settings or not quick):
        raise KgError("--model is copied as it is, so it goes with no training option.")
    examples = read_labels(as_paths(labels)).examples
    if model:
        _copy_model(Path(model), target, examples)
        training = None
    else:
        teacher = None if quick else folder.resolve().with_name(f"{name}-teacher")
        training = train(labels, target, quick=quick, teacher=teacher, progress=progress, **settings)

    manifest = Manifest.read(target)
    is_in_words = 2 * sum(bool(SPACED_WORD.search(example.passage.text)) for example in examples) > len(examples)
    types = _distinct(manifest.labels, naming.node_label, {KIND})
    relations = _distinct(manifest.relations, naming.edge_type, {ROLE})
    rules = {"names": {"words": True}} if is_in_words else {}
    content = {
        "name": name,
        "title": name,
        "domain": "general",
        "cases": {"kind": KIND},
        "types": {type_: {"label": label, "role": ROLE, **rules} for label, type_ in types.items()},
        "relations": relations,
        "columns": _columns(manifest.roles),
    }
    write_labels(folder / CORPUS / "labels.jsonl", (with_short_labels(e, manifest.label_depth) for e in examples))
    (folder / VOCABULARY).write_text(",".join(COLUMNS) + "\n", encoding="utf-8")
    (folder / PACK_FILE).write_text(HEADING + tomli_w.dumps(content), encoding="utf-8")
    named = {"types": list(types.values()), "relations": list(relations.values())}
    return {"pack": str(folder), "kind": KIND, "role": ROLE, **named, "training": training}


def _copy_model(model: Path, target: Path, examples: Sequence[Example]) -> None:
    manifest = Manifest.read(model)
    wanted = {m.label for example in examples for m in with_short_labels(example, manifest.label_depth).mentions}
    if lacking := wanted - set(manifest.labels):
        raise KgError(f"The model in {model} does not tag {', '.join(sorted(lacking))}, which the labels hold.")
    if model.resolve() != target.resolve():
        if (target / MANIFEST).exists():
            raise KgError(f"{target} holds a model already. Name a new folder.")
        shutil.copytree(model, target, ignore=shutil.ignore_patterns(CHECKPOINTS), dirs_exist_ok=True)


def _distinct(labels: Iterable[str], name_of: Callable[[str], str], taken: set[str]) -> dict[str, str]:
    """A name for each label. No two differ only in case, since each also names an exported file."""
    names: dict[str, str] = {}
    used = {name.casefold() for name in taken}
    for label in labels:
        name, copy = name_of(label), 1
        while name.casefold() in used:
            name = f"{name_of(label)}_{(copy := copy + 1)}"
        used.add(name.casefold())
        names[label] = name
    return names


def _columns(roles: Sequence[str]) -> dict[str, Any]:
    """The usual headers of text and dates. Those of a role that the model never learned are plain text."""
    usual = Pack(GENERAL_PACK).file.columns
    headers: dict[str, list[str]] = {
        role: [] for role in roles if role.isidentifier() and role not in ("date", "other")
    }
    for role, column in usual.items():
        if column.kind == "text":
            headers[role if role in headers else "text"] += column.headers
    headers["text"] += ENGLISH_HEADERS
    return {role: {"kind": "text", "headers": names} for role, names in headers.items()} | {
        "date": {"kind": "date", "headers": usual["date"].headers},
        "other": {"kind": "other", "headers": ["ignore"]},
    }
