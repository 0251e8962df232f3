"""The peer of `kg extract`: a spaCy `blank("zh")` NER that reads the same lines and writes the same JSON."""

import random
import sys
import time
from pathlib import Path
from typing import Any

import orjson
import spacy
from spacy.training import Example

from graph import records

BATCH = 256


def train(examples: list[records.Example], folder: Path) -> float:
    """Gives the CPU seconds of one epoch, which is enough for it to predict entities as a model in use would."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("zh")
    nlp.add_pipe("ner")
    data = [
        Example.from_dict(nlp.make_doc(e.passage.text), {"entities": [m[:3] for m in e.mentions]}) for e in examples
    ]
    optimiser = nlp.initialize(lambda: data)
    started = time.process_time()
    random.Random(0).shuffle(data)
    for batch in spacy.util.minibatch(data, 16):
        nlp.update(batch, sgd=optimiser)
    seconds = time.process_time() - started
    nlp.to_disk(folder)
    return seconds


def extract(folder: Path, path: Path) -> None:
    for doc in spacy.load(folder).pipe(path.read_text(encoding="utf-8").splitlines(), batch_size=BATCH):
        mentions: list[dict[str, Any]] = [
            {"start": span.start_char, "end": span.end_char, "label": span.label_, "text": span.text}
            for span in doc.ents
        ]
        sys.stdout.buffer.write(orjson.dumps({"text": doc.text, "mentions": mentions}) + b"\n")


if __name__ == "__main__":
    extract(Path(sys.argv[1]), Path(sys.argv[2]))
