"""`--columns` and `--from railway`, on a real log from outside the railway model's domain."""

import csv
from pathlib import Path

import orjson

import kg_builder
from benchmarks.accuracy import real_labels
from benchmarks.measure import row, table
from kg_builder.pack import Pack

LOG = "cnc-cases.csv"
COLUMNS = {"guzhangyuanyin": "cause", "guzhangxianxiang": "symptom", "guzhangfenxi": "ignore"}


def measure(scratch: Path, data: Path) -> None:
    """The rows of the labelled sample are kept out of training."""
    sample = real_labels(scratch, data / "faults")[LOG]
    labelled = [orjson.loads(line) for line in sample.read_bytes().splitlines()]
    texts = {item["text"] for item in labelled}
    with (data / "faults" / LOG).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with (log := scratch / "log.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(cells for cells in rows if texts.isdisjoint(cells))])
    accounts = [f"{cells[1]}经查{cells[0]}" for cells in rows if not texts.isdisjoint(cells)]
    (running := scratch / "accounts.txt").write_text("\n".join(" ".join(a.split()) for a in accounts), encoding="utf-8")

    kg_builder.train(log, scratch / "columns", columns=COLUMNS, quick=True)
    kg_builder.train(data / "ner" / "bdci" / "dev.jsonl", scratch / "from", start="railway", quick=True)
    test = Pack("railway").folder / "corpus" / "test"
    table("Adapting the railway model", "Model", "Railway test part", "CNC symptoms", "CNC causes found")
    for name, model in {
        "shipped": Pack("railway").model,
        "`--columns`": scratch / "columns",
        "`--from`": scratch / "from",
    }.items():
        scores = [f"{kg_builder.evaluate(labels, model)['overlap']['f1']:.3f}" for labels in (test, sample)]
        found = sum(
            any(m["label"] == "Cause" and m["start"] > line["text"].rindex("经查") for m in line["mentions"])
            for line in kg_builder.extract(running, model=model)
        )
        row(name, *scores, f"{found} of {len(accounts)}")
