"""The verbs that need no workspace: extract, train and evaluate."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from extractors.labels import read_labels, read_passages
from extractors.model_folder import MANIFEST
from extractors.scoring import score
from extractors.training.settings import choose_recipe
from graph.errors import KgError, MissingExtraError
from graph.progress import Progress, silent
from graph.records import Mention
from kg_builder.extraction import Extraction
from kg_builder.pack import Pack
from kg_builder.paths import PathLike, Paths, as_paths
from kg_builder.stages import choose_tools, splitter_of, tag


def extract(
    paths: Paths,
    pack: PathLike | None = None,
    *,
    model: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    workers: int | None = None,
) -> Extraction:
    """The mentions in each text of these files, by a pack's model or by a model folder."""
    return Extraction(as_paths(paths), _pack(pack), Path(model) if model else None, columns or {}, workers)


def evaluate(labels: Paths, model: PathLike | None = None, *, pack: PathLike | None = None) -> dict[str, Any]:
    """Precision, recall and F1 from 0 to 1, in all and `by_label`; the same under `overlap` for near spans."""
    tools = choose_tools(_pack(pack), Path(model) if model else None)
    examples, splitter = read_labels(as_paths(labels)), splitter_of(tools)
    passages = [splitter.split_text(*example.passage) for example in examples]
    found = [
        [
            Mention(p.offset + m.start, p.offset + m.end, m.label)
            for p, mentions in zip(parts, each, strict=True)
            for m in mentions
        ]
        for parts, each in zip(passages, tag(tools, passages), strict=True)
    ]
    return score([example.mentions for example in examples], found) | {"records": len(examples)}


def train(
    labels: Paths,
    out: PathLike,
    *,
    preset: str | None = None,
    encoder: str | None = None,
    unlabelled: Paths = (),
    teacher: PathLike | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    augment: int | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train a teacher into `teacher` (default `OUT-teacher`) and distil it into `out`. The same call resumes."""
    out = Path(out)
    teacher = Path(teacher) if teacher else out.resolve().with_name(f"{out.resolve().name}-teacher")
    if teacher.resolve() == out.resolve():
        raise KgError("The teacher needs a folder of its own, apart from --out.")
    for folder in (out, teacher):
        is_ours = (folder / MANIFEST).exists() or (folder / "checkpoints").exists()
        if folder.exists() and not is_ours and (folder.is_file() or any(folder.iterdir())):
            raise KgError(f"{folder} exists and is not a model folder. Name a new or empty one.")
    options = {"epochs": epochs, "learning_rate": learning_rate, "augment": augment, "rounds": rounds, "seed": seed}
    try:
        recipe = choose_recipe(preset, encoder, **options)
    except ValidationError as error:
        raise KgError("; ".join(f"{item['loc'][-1]}: {item['msg']}" for item in error.errors())) from error
    examples, extra = read_labels(as_paths(labels)), read_passages(as_paths(unlabelled))

    words = ["kg", "train", *map(os.fspath, as_paths(labels)), "--out", os.fspath(out)]
    named = [
        ("preset", preset),
        ("encoder", encoder),
        *(("unlabelled", path) for path in as_paths(unlabelled)),
        *options.items(),
    ]
    words += [
        word for name, value in named if value is not None for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    try:
        from extractors.training.pipeline import train_models
    except ImportError as error:
        raise MissingExtraError("Training", "train") from error
    card = train_models(examples, extra, recipe, shlex.join(words), out, teacher, progress)
    return {"model": str(out), "teacher": str(teacher)} | card.model_dump()


def _pack(reference: PathLike | None) -> Pack | None:
    return Pack(os.fspath(reference)) if reference else None
