"""Distinct fault records with a long tail of names, made by rewriting the railway corpus."""

import csv
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from extractors.labels.reading import read_labels
from extractors.training.augmentation import Rewriter
from graph.records import Example
from kg_builder.pack import Pack

SHORTEST = 30
SYLLABLES = "青岚白鹭松涛雁回临溪柳沙石门枫桥望川禾丰金云星锦鹤东南西北"


def corpus(part: str = "train") -> list[Example]:
    return read_labels([Pack("railway").folder / "corpus" / part]).examples


def texts(longest: int = 320, seed: int = 0) -> Iterator[str]:
    """Without end, and no two alike."""
    rewriter = Rewriter([example for example in corpus() if example.passage.role == "text"], ["text"])
    chance, seen = random.Random(seed), set()
    while True:
        batch = [example.passage.text.replace("\n", " ") for example in rewriter.copy(chance)]
        chance.shuffle(batch)
        for text in batch:
            if SHORTEST <= len(text) <= longest and text not in seen:
                seen.add(text)
                yield text


def write_log(path: Path, count: int, longest: int = 320, seed: int = 0) -> int:
    """A ledger with a date, one of 300 stations and an account in each row. Gives the accounts' characters."""
    chance = random.Random(seed)
    stations = ["".join(chance.sample(SYLLABLES, 3)) + "站" for _ in range(300)]
    characters = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["发生时间", "车站", "故障描述", "责任系统"])
        for text in islice(texts(longest, seed), count):
            moment = datetime(2022, 1, 1) + timedelta(minutes=chance.randrange(3 * 365 * 24 * 60))
            writer.writerow(
                [f"{moment:%Y-%m-%d %H:%M}", chance.choice(stations), text, chance.choice(["电务", "工务", "供电"])]
            )
            characters += len(text)
    return characters
