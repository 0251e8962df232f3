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
from extractors.training.settings import DEFAULT

SPACY_EPOCHS = 14
SPACY_TIMED_EPOCHS = 2
PLAIN_STEPS = 3
OUR_SHARE = 0.2
MAINTIE_TEST = 108


class Corpus(NamedTuple):
    train: Path
    test: Path
    options: dict[str, Any]
    teacher_options: dict[str, Any]


def corpora(folder: Path, scratch: Path) -> dict[str, Corpus]:
    """BDCI's triples are split as its tags are. MaintIE has no split of its own."""
    resume, bdci = folder / "resume", folder / "bdci"
    dev = {example.passage.text for example in read_labels([bdci / "dev.jsonl"]).examples}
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
    more = {"unlabelled": bdci / "unlabelled.jsonl"}
    return {
        "Resume": Corpus(resume / "train.char.bmes", resume / "test.char.bmes", {"dev": resume / "dev.char.bmes"}, {}),
        "BDCI": Corpus(bdci / "train.jsonl", bdci / "dev.jsonl", {}, more),
        "BDCI-triples": Corpus(paths[0], paths[1], {}, more | {"augment": 4}),
        "MaintIE": Corpus(paths[2], paths[3], {"label_depth": 1}, {"encoder": "google-bert/bert-base-uncased"}),
    }


def measure_accuracy(sets: dict[str, Corpus], models: Path, seeds: int, quick_seeds: int) -> None:
    """A model that `models` holds already is scored, not trained again."""
    table("Trained on public corpora", "Corpus", "Model", "Seeds", "Mention F1", "Relation F1")
    for name, corpus in sets.items():
        full = list(_trained(corpus, models / name, seeds, corpus.teacher_options))
        quick = list(_trained(corpus, models / f"{name}-quick", quick_seeds, {"quick": True}))
        teachers = [path.with_name(f"{path.name}-teacher") for path in full]
        for kind, folders in {"teacher": teachers, "compact": full, "`--quick`": quick}.items():
            scores = [kg_builder.evaluate(corpus.test, folder) for folder in folders]
            relations = [each["relations"] for each in scores if "relations" in each]
            row(name, kind, len(scores), _mean(scores), _mean(relations))


def measure_speed(sets: dict[str, Corpus], models: Path, scratch: Path) -> None:
    """On each corpus's own text, every line made distinct by a number, since a repeated one is tagged once."""
    table("Characters a second, on one core", "Corpus", "Compact", "spaCy", "Teacher", "")
    for name in ("Resume", "BDCI", "BDCI-triples"):
        examples = read_labels([sets[name].train]).examples
        lines = (f"{n} {' '.join(e.passage.text.split())}" for n in count() for e in examples)
        model = models / f"{name}-0"
        path, size = extraction.write_lines(scratch / "lines.txt", lines, extraction.CHARACTERS)
        ours = size / kg("extract", path, "--model", model, cores=1).seconds
        teacher = extraction.teacher_rate(scratch, lines, models / f"{name}-0-teacher")
        if examples[0].relations:
            row(name, f"{ours:,.0f}", "", f"{teacher:,.0f}", f"{ours / teacher:.0f}x")
            continue
        spacy_peer.train(examples[::4], scratch / "spacy")
        peer = size / run("-m", "benchmarks.spacy_peer", scratch / "spacy", path, cores=1).seconds
        row(name, f"{ours:,.0f}", f"{peer:,.0f}", f"{teacher:,.0f}", f"{ours / peer:.1f}x and {ours / teacher:.0f}x")


def measure_quick(sets: dict[str, Corpus], scratch: Path) -> None:
    table("CPU seconds of training, on one core", "Corpus", "`kg train --quick`", f"spaCy, {SPACY_EPOCHS} epochs")
    for name in ("Resume", "BDCI"):
        ours = kg("train", sets[name].train, "--quick", "--out", scratch / name, cores=1).cpu_seconds
        timed = spacy_peer.train(read_labels([sets[name].train]).examples, scratch / "spacy", SPACY_TIMED_EPOCHS)
        row(name, f"{ours:.0f}", f"{timed * SPACY_EPOCHS / SPACY_TIMED_EPOCHS:.0f}")


def measure_epoch(corpus: Corpus, scratch: Path) -> None:
    assert DEFAULT.teacher is not None
    marks: list[tuple[float, float]] = []

    def stop_early(task: str, fraction: float) -> None:
        marks.append((time.perf_counter(), fraction))
        if fraction > OUR_SHARE:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        kg_builder.train(corpus.train, scratch / "epoch", dev=corpus.test, epochs=1, progress=stop_early)
    ours = (marks[-1][0] - marks[1][0]) / (marks[-1][1] - marks[1][1])
    encoder = str(DEFAULT.teacher.architecture.encoder)
    plain = plain_peer.seconds_an_epoch(read_labels([corpus.train]).examples, encoder, PLAIN_STEPS)
    table("An epoch of the teacher on BDCI", "", "Seconds", "")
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
