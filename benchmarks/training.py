"""Models trained on public corpora that people labelled: their accuracy, their speed, and the cost of training."""

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import orjson

import kg_builder
from benchmarks import extraction, plain_peer, spacy_peer
from benchmarks.measure import kg, row, run, table
from extractors.labels.reading import read_labels
from extractors.labels.writing import write_labels
from extractors.training.settings import DEFAULT

SPACY_EPOCHS = 14
PLAIN_STEPS = 1
OUR_SHARE = 0.08
ENDS = {"故障设备": "Subject", "故障原因": "Object"}
MAINTIE_TEST = 108


class Corpus(NamedTuple):
    train: Path
    test: Path
    options: dict[str, Any]
    teacher_options: dict[str, Any] | None
    """None trains only `--quick`."""
    relations: Path | None = None


def corpora(folder: Path, scratch: Path) -> dict[str, Corpus]:
    """BDCI's triples are split as its tags are. MaintIE has no split of its own."""
    resume, bdci = folder / "resume", folder / "bdci"
    tagged = read_labels([bdci / "dev.jsonl"]).examples
    dev = {example.passage.text for example in tagged}
    triples = [orjson.loads(line) for line in (bdci / "triples.jsonl").read_bytes().splitlines()]
    orders = orjson.loads((folder / "maintie" / "gold_release.json").read_bytes())
    random.Random(0).shuffle(orders)
    parts = {
        "triples-train": [item for item in triples if item["text"] not in dev],
        "triples-test": [item for item in triples if item["text"] in dev],
        "maintie-train": orders[MAINTIE_TEST:],
        "maintie-test": orders[:MAINTIE_TEST],
    }
    paths = [scratch / f"{name}.json" for name in parts]
    for path, items in zip(paths, parts.values(), strict=True):
        path.write_bytes(orjson.dumps(items))
    tags = [e._replace(mentions=[m._replace(label=ENDS[m.label]) for m in e.mentions]) for e in tagged]
    write_labels(scratch / "tags-test.jsonl", tags)
    more = {"unlabelled": bdci / "unlabelled.jsonl", "freeze": 0, "augment": 4}
    english = {"encoder": "google-bert/bert-base-uncased", "augment": 10}
    return {
        "Resume": Corpus(resume / "train.char.bmes", resume / "test.char.bmes", {"dev": resume / "dev.char.bmes"}, {}),
        "BDCI-tags": Corpus(bdci / "train.jsonl", bdci / "dev.jsonl", {}, None),
        "BDCI": Corpus(paths[0], scratch / "tags-test.jsonl", {}, more, paths[1]),
        "MaintIE": Corpus(paths[2], paths[3], {"label_depth": 1}, english, paths[3]),
    }


def measure_accuracy(sets: dict[str, Corpus], models: Path, seeds: int) -> None:
    """A model that `models` holds already is scored, not trained again."""
    table("Trained on public corpora", "Corpus", "Model", "Seeds", "Mention F1", "Relation F1")
    for name, corpus in sets.items():
        own = corpus.teacher_options
        full = [] if own is None else list(_trained(corpus, models / name, seeds, own))
        quick = list(_trained(corpus, models / f"{name}-quick", seeds, {"quick": True}))
        teachers = [path.with_name(f"{path.name}-teacher") for path in full]
        for kind, folders in {"teacher": teachers, "compact": full, "`--quick`": quick}.items():
            scores = [kg_builder.evaluate(corpus.test, folder) for folder in folders]
            relations = [kg_builder.evaluate(corpus.relations, f)["relations"] for f in folders if corpus.relations]
            if scores:
                row(name, kind, len(scores), _mean(scores), _mean(relations))


def measure_speed(sets: dict[str, Corpus], models: Path, scratch: Path) -> None:
    """On each corpus's own text, every line made distinct by a number, since a repeated one is tagged once."""
    header = "Corpus", "`--quick`, s", f"spaCy's {SPACY_EPOCHS} epochs, s", "Compact, characters/s", "spaCy", "Teacher"
    table("CPU time on one core", *header, "")
    for name, tags in (("Resume", "Resume"), ("BDCI", "BDCI-tags")):
        corpus, model = sets[tags], models / f"{name}-0"
        dev = [word for path in corpus.options.values() for word in ("--dev", path)]
        quick = kg("train", corpus.train, *dev, "--quick", "--out", models / f"{tags}-quick-0", cores=1).cpu_seconds
        examples = read_labels([corpus.train]).examples
        epochs = SPACY_EPOCHS * spacy_peer.train(examples, scratch / "spacy")
        lines = (f"{n} {' '.join(e.passage.text.split())}" for n in count() for e in examples)
        path, size = extraction.write_lines(scratch / "lines.txt", lines, extraction.CHARACTERS)
        ours = size / kg("extract", path, "--model", model, cores=1).cpu_seconds
        peer = size / run("-m", "benchmarks.spacy_peer", scratch / "spacy", path, cores=1).cpu_seconds
        teacher = extraction.teacher_rate(scratch, lines, models / f"{name}-0-teacher")
        figures = (f"{figure:,.0f}" for figure in (quick, epochs, ours, peer, teacher))
        row(name, *figures, f"{ours / peer:.1f}x and {ours / teacher:.0f}x")


def measure_epoch(corpus: Corpus, scratch: Path) -> None:
    assert DEFAULT.teacher is not None
    marks: list[tuple[float, float]] = []

    def stop_early(task: str, fraction: float) -> None:
        marks.append((time.process_time(), fraction))
        if fraction > OUR_SHARE:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        kg_builder.train(corpus.train, scratch / "epoch", dev=corpus.test, epochs=1, freeze=0, progress=stop_early)
    ours = (marks[-1][0] - marks[1][0]) / (marks[-1][1] - marks[1][1])
    encoder = str(DEFAULT.teacher.architecture.encoder)
    plain = plain_peer.seconds_an_epoch(read_labels([corpus.train]).examples, encoder, PLAIN_STEPS)
    table("An epoch of the teacher on BDCI", "", "CPU seconds", "")
    row("Plain loop", f"{plain:,.0f}", "")
    row("`kg train`", f"{ours:,.0f}", f"{plain / ours:.1f}x as fast")


def _trained(corpus: Corpus, stem: Path, seeds: int, options: dict[str, Any]) -> Iterator[Path]:
    for seed in range(seeds):
        out = stem.with_name(f"{stem.name}-{seed}")
        if not (out / "model.json").exists():
            kg_builder.train(corpus.train, out, seed=seed, **corpus.options, **options)
        yield out


def _mean(scores: list[dict[str, Any]]) -> str:
    values = [100 * each["f1"] for each in scores]
    spread = f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else ""
    return f"{fmean(values):.1f}{spread}" if values else ""
