"""Labels in our own JSON Lines."""

from collections.abc import Iterable
from pathlib import Path

import orjson

from graph.records import Example


def write_labels(path: Path, examples: Iterable[Example]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for passage, mentions, relations in examples:
            line = passage._asdict() | {
                "mentions": [{"start": start, "end": end, "label": label} for start, end, label, _ in mentions],
                "relations": [{"head": head, "tail": tail, "label": label} for head, tail, label, _ in relations],
            }
            file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
