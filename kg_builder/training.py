"""`kg train`: what the user gave, checked and made into a training job."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from extractors.examples import with_short_labels
from extractors.labels.reading import Labels, read_labels, read_passages
from extractors.model_folder import CHECKPOINTS, MANIFEST, Manifest
from extractors.training.continuing import with_earlier
from extractors.training.corpus import prepare
from extractors.training.options import Options, dashed
from graph.errors import KgError, MissingExtraError
from graph.progress import Progress, silent
from graph.records import Example
from kg_builder.column_labels import labels_from_columns
from kg_builder.pack import CORPUS, GENERAL_PACK, PACK_FILE, Pack
from kg_builder.paths import PathLike, Paths, as_paths


def train(
    labels: Paths,
    out: PathLike,
    *,
    dev: Paths = (),
    unlabelled: Paths = (),
    teacher: PathLike | None = None,
    start: PathLike | None = None,
    columns: Mapping[str, str] | bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> dict[str, Any]:
    """Train a teacher into `teacher` (default `OUT-teacher`) and distil it into `out`. The same call resumes.

    `start` is `--from`: a pack or a compact model's folder. With `columns`, `labels` are logs that have none; it is
    True, or maps headers to roles. `settings` are the other options of `kg train`, such as `quick` and `preset`.
    """
    options, out = Options.checked(settings), Path(out)
    recipe = options.recipe()
    if options.quick and (teacher or as_paths(unlabelled)):
        raise KgError("--quick trains no teacher, so it cannot use --teacher or --unlabelled.")
    teacher = Path(teacher) if teacher else out.resolve().with_name(f"{out.resolve().name}-teacher")
    named = {"dev": dev, "unlabelled": unlabelled, "from": start or ()}
    command = _command(as_paths(labels), out, named, columns, options)
    start = start or (None if columns is False else GENERAL_PACK)
    base = _model_folder(start) if start else Pack(GENERAL_PACK).model if options.quick else None
    _check_folders([out] if options.quick else [out, teacher], base)
    earlier = base if start else out if _pack_around(out) and (out / MANIFEST).exists() else None
    if earlier and recipe.label_depth is None:
        recipe = recipe.model_copy(update={"label_depth": Manifest.read(earlier).label_depth})

    if base and columns is not False:
        pack, chosen = _pack_around(base) or Pack(GENERAL_PACK), {} if columns is True else columns
        given, held_out = labels_from_columns(as_paths(labels), pack, base, chosen, recipe.dev_share)
    else:
        given, held_out = read_labels(as_paths(labels)), Labels([], [])
    held_out = read_labels(as_paths(dev)) if as_paths(dev) else held_out
    extra, notes = read_passages(as_paths(unlabelled)), given.notes + held_out.notes
    examples, tested = ([with_short_labels(e, recipe.label_depth) for e in x.examples] for x in (given, held_out))
    corpus = prepare(examples, tested, recipe, command)
    if start and base:
        corpus = with_earlier(corpus, base, _corpus_beside(base))
        notes += (
            [] if corpus.earlier else [f"{start} has no corpus/train to rehearse; add its labels to keep more of it"]
        )
    _check_fits(_pack_around(out), corpus.manifest.labels)
    if recipe.label_depth is None and any("/" in label for label in corpus.manifest.labels):
        notes.append(f"{len(corpus.manifest.labels):,} labels were learned; --label-depth 1 reads A/B/C as A")
    if lost := corpus.manifest.card.data.get("relations_out_of_reach"):
        notes.append(f"{lost:,} relations join mentions too far apart to be learned")

    try:
        from extractors.training import pipeline
    except ImportError as error:
        raise MissingExtraError("Training", "train") from error
    job = pipeline.Job(corpus, recipe, progress, base, extra)
    card = pipeline.train_alone(job, out) if options.quick else pipeline.train_and_distil(job, out, teacher)
    return {"model": str(out), "teacher": None if options.quick else str(teacher), "notes": notes} | card.model_dump()


def _model_folder(start: PathLike) -> Path:
    folder = Path(start) if (Path(start) / MANIFEST).is_file() else Pack(os.fspath(start)).model
    if Manifest.read(folder).kind != "compact":
        raise KgError(f"--from takes a pack or a compact model, and {start} holds a teacher.")
    return folder


def _pack_around(model: Path) -> Pack | None:
    place = model.resolve()
    return Pack(place.parent) if place.name == "model" and (place.parent / PACK_FILE).is_file() else None


def _corpus_beside(model: Path) -> list[Example]:
    pack = _pack_around(model)
    return read_labels([pack.folder / CORPUS]).examples if pack and (pack.folder / CORPUS).is_dir() else []


def _check_fits(pack: Pack | None, labels: Sequence[str]) -> None:
    if pack and (unknown := set(labels) - pack.types.keys()):
        raise KgError(
            f"The pack {pack.name} has no type for {', '.join(sorted(unknown))}, so its model was left as it is. "
            f"Add those to {pack.folder / PACK_FILE}, or name another --out."
        )


def _check_folders(folders: Sequence[Path], base: Path | None) -> None:
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise KgError("The teacher needs a folder of its own, apart from --out.")
    for folder, kind in zip(folders, ("compact", "teacher"), strict=False):
        if base and folder.resolve() == base.resolve():
            raise KgError(f"{folder} holds the model that training starts from. Name a new folder.")
        is_ours = (
            Manifest.read(folder).kind == kind if (folder / MANIFEST).exists() else (folder / CHECKPOINTS).exists()
        )
        if folder.exists() and not is_ours and (folder.is_file() or any(folder.iterdir())):
            raise KgError(f"{folder} exists and is not a {kind} model's folder. Name a new or empty one.")


def _command(
    labels: Sequence[Path], out: Path, named: Mapping[str, Paths], columns: Mapping[str, str] | bool, options: Options
) -> str:
    words = ["kg", "train", *map(os.fspath, labels), "--out", os.fspath(out), *["--columns"] * (columns is not False)]
    given = [
        *(() if isinstance(columns, bool) else (("column", f"{header}={role}") for header, role in columns.items())),
        *((name, path) for name, paths in named.items() for path in as_paths(paths)),
        *options.given().items(),
    ]
    for name, value in given:
        words += [f"--{dashed(name)}", *([] if value is True else [str(value)])]
    return shlex.join(words)
