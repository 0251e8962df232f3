"""The shipped model, and its teacher, on text that neither trained on."""

from hashlib import sha256
from pathlib import Path

import orjson

import kg_builder
from benchmarks.measure import row, table
from kg_builder.pack import Pack

REAL_SAMPLE = Path(__file__).with_name("real-sample.jsonl")


def measure(scratch: Path, teacher: Path | None, data: Path | None) -> None:
    sets = {"Test part (written for this project)": Pack("railway").folder / "corpus" / "test"}
    if data:
        sets |= {f"`{name}` (real)": path for name, path in real_labels(scratch, data / "faults").items()}
    table("Accuracy, on model-labelled text", "Text", "Mentions", "Model", "Strict F1", "Overlap F1")
    for name, labels in sets.items():
        for kind, model in [("compact", None), *([("teacher", teacher)] if teacher else [])]:
            scores = kg_builder.evaluate(labels, model, pack="railway")
            row(name, scores["support"], kind, f"{scores['f1']:.3f}", f"{scores['overlap']['f1']:.3f}")


def real_labels(scratch: Path, folder: Path) -> dict[str, Path]:
    """The sample holds only offsets and labels, since the text is other people's. This joins the two."""
    spans = [orjson.loads(line) for line in REAL_SAMPLE.read_bytes().splitlines()]
    files = {}
    for name in dict.fromkeys(item["file"] for item in spans):
        lines = kg_builder.extract(folder / name, "railway", columns={"guzhangxianxiang": "symptom"})
        texts = {int(line["where"].split()[-1]): line["text"] for line in lines}
        files[name] = scratch / f"{name}.jsonl"
        with files[name].open("wb") as file:
            for item in (item for item in spans if item["file"] == name):
                text = texts[item["row"]]
                if not sha256(text.encode()).hexdigest().startswith(item["sha256"]):
                    raise ValueError(f"{name}, row {item['row']} is not the text that was labelled")
                mentions = [{"start": start, "end": end, "label": label} for start, end, label in item["spans"]]
                role = "text" if item["field"] == "text" else "symptom"
                file.write(orjson.dumps({"text": text, "role": role, "mentions": mentions}) + b"\n")
    return files
