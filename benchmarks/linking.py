"""The linker on FRAME, an architecture whose flows and functions people linked."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer

import kg_builder
from benchmarks.measure import row, table

RANKS = 100


def measure(scratch: Path, data: Path) -> None:
    frame = data / "architecture" / "frame"
    links, functions = frame / "flow_function_links.csv", frame / "functions.csv"
    rows, names = _rows(links), [item["name"] for item in _rows(functions)]
    truth = defaultdict(set)
    for item in (item for item in rows if item["split"] == "test"):
        truth[item["flow"]].add(item["function"])
    (flows := scratch / "flows.txt").write_text("\n".join(truth), encoding="utf-8")
    (bare := scratch / "functions.txt").write_text("\n".join(names), encoding="utf-8")
    with (known := scratch / "known.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("flow", "function"), *((r["flow"], r["function"]) for r in rows if r["split"] != "test")]
        )

    table(f"FRAME: {len(truth)} test flows against {len(names)} functions", "", "Hit@1", "Hit@10", "MRR")
    lexicon = TfidfVectorizer(analyzer="char", ngram_range=(1, 3)).fit(names)
    likeness = (lexicon.transform(truth) @ lexicon.transform(names).T).toarray()
    _ranks("Character TF-IDF", truth, ([names[n] for n in (-own).argsort()[:RANKS]] for own in likeness))
    for title, right in (("names only", bare), ("with descriptions", functions)):
        for option, given in (("", []), (" --known", [known])):
            found = kg_builder.map_elements(flows, right, known=given, top=RANKS)
            _ranks(f"`kg map{option}`, {title}", truth, ([m["right"] for m in own["matches"]] for own in found))


def _ranks(title: str, truth: Mapping[str, set[str]], rankings: Iterable[Sequence[str]]) -> None:
    pairs = zip(truth.values(), rankings, strict=True)
    ranks = [next((n for n, name in enumerate(ranking, 1) if name in own), float("inf")) for own, ranking in pairs]
    figures = fmean(r <= 1 for r in ranks), fmean(r <= 10 for r in ranks), fmean(1 / r for r in ranks)
    row(title, *(f"{figure:.3f}" for figure in figures))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
