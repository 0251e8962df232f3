"""`kg train` and `kg evaluate` for the linker: what the user gave, checked and made into a job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graph.errors import KgError, MissingExtraError
from graph.progress import Progress
from kg_builder.pack import SHIPPED_LINKER
from kg_builder.paths import PathLike, Paths, as_paths
from kg_builder.readers.links import read_links
from kg_builder.readers.names import read_names
from kg_builder.training_folders import check_folders, command_line, compact_folder, teacher_folder
from linkers.model import LinkModel
from linkers.model_folder import LinkManifest
from linkers.pairs import Links
from linkers.scoring import score
from linkers.training.corpus import prepare
from linkers.training.settings import CROSS_ENCODER, LinkOptions

CORPUS = SHIPPED_LINKER.with_name("corpus")


def train_linker(
    labels: Paths,
    out: Path,
    dev: Paths,
    terms: Paths,
    teacher: PathLike | None,
    start: PathLike | None,
    columns: Mapping[str, str],
    progress: Progress,
    settings: dict[str, Any],
) -> dict[str, Any]:
    options, notes = LinkOptions.checked(settings), list[str]()
    recipe = options.recipe()
    if recipe.head == CROSS_ENCODER:
        raise KgError(
            "A cross-encoder gives no vectors, so it cannot link or be distilled. It is a setting for kg compare."
        )
    if (teacher and options.quick) or (start and not options.quick):
        raise KgError("For a linker, --from goes with --quick, and --teacher without it.")
    base = compact_folder(start) if start else SHIPPED_LINKER if options.quick else None
    teacher = teacher_folder(out, teacher)
    check_folders([out] if options.quick else [out, teacher], base, "link")
    links = given_links(labels, terms, notes, columns)
    if as_paths(dev):
        held_out = read_links(as_paths(dev), notes, columns).pairs
        links = links._replace(pairs=[*links.pairs, *(pair._replace(split="dev") for pair in held_out)])
    named: dict[str, Paths] = {"task": "link", "dev": dev, "terms": terms, "from": start or ()}
    corpus = prepare(with_rehearsal(links, base), recipe, command_line(as_paths(labels), out, named, columns, options))
    try:
        from linkers.training import pipeline

        job = pipeline.Job(corpus, recipe, progress, base)
        card = pipeline.train_alone(job, out) if options.quick else pipeline.train_and_distil(job, out, teacher)
    except ImportError as error:
        raise MissingExtraError("Training", "train") from error
    manifest = LinkManifest.read(out)
    if manifest.purpose != "mapping" and manifest.sure == 1:
        notes.append(
            "The dev part is too small to vouch for a threshold, so a build will queue near names, not merge them"
        )
    own = {
        "model": str(out),
        "teacher": None if options.quick else str(teacher),
        "task": "link",
        "purpose": manifest.purpose,
    }
    return own | {"notes": notes} | card.model_dump()


def evaluate_linker(labels: Paths, model: Path | None, terms: Paths) -> dict[str, Any]:
    """Of a table with a `split` column, only the test rows."""
    notes: list[str] = []
    links = given_links(labels, terms, notes)
    tested = links.part("test") if links.part("test").pairs else links
    return score(LinkModel.load(model or SHIPPED_LINKER), tested, links) | {"task": "link", "notes": notes}


def given_links(labels: Paths, terms: Paths, notes: list[str], columns: Mapping[str, str] | None = None) -> Links:
    links = read_links(as_paths(labels), notes, columns)
    listed = dict(item[:2] for item in read_names(as_paths(terms), notes, are_terms=True)) if as_paths(terms) else {}
    return links._replace(terms=links.terms | listed)


def with_rehearsal(links: Links, start: Path | None) -> Links:
    """A linker that goes on from the shipped one keeps merging what that did, and as carefully."""
    if start != SHIPPED_LINKER or links.purpose != "merging":
        return links
    parts = {"earlier": read_links([CORPUS / "train"], []), "earlier-dev": read_links([CORPUS / "dev"], [])}
    return links._replace(
        pairs=[*links.pairs, *(p._replace(split=split) for split, own in parts.items() for p in own.pairs)]
    )
