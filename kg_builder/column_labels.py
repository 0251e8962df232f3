"""Labels made from a log whose columns already keep symptom, cause and measure apart."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from extractors.examples import joined
from extractors.labels.reading import Labels
from extractors.tagger import Tagger
from graph.errors import InputError, KgError
from graph.files import find_files
from graph.folding import fold
from graph.records import Example, Mention, Passage
from kg_builder.pack import Pack
from kg_builder.readers.formats import read_file, reason_to_skip, unmatched_columns

CLAUSE = re.compile(r"[^,。;!?\n\s](?:[^,。;!?\n]*[^,。;!?\n\s])?")
LONGEST_NAME = 24
SURE = 0.7
LIKELY = 0.4
DEV_EVERY = 10
DEV_MOST = 300
FEWEST_ROWS = 20


def labels_from_columns(paths: Sequence[Path], pack: Pack, choices: Mapping[str, str]) -> tuple[Labels, Labels]:
    """For training and for dev. Each cell is an example, and so is each row, told as running text."""
    rules = pack.faults.cases
    types = {rules.symptom_role: rules.symptom, "cause": rules.cause, "measure": rules.action}
    notes: list[str] = []
    rows = [[cell for cell in row if cell.role in types] for row in _rows(paths, pack, choices, notes)]
    rows = [list(row) for row in sorted({tuple(row) for row in rows if row})]
    cells = sorted({cell for row in rows for cell in row})
    labelled = {
        cell: _corrected(guess, types[cell.role], pack)
        for cell, guess in zip(cells, Tagger.load(pack.model).tag(cells), strict=True)
    }
    usable = [found for row in rows if (found := [example for cell in row if (example := labelled[cell])])]
    if len(usable) < FEWEST_ROWS:
        raise KgError(
            f"--columns needs {FEWEST_ROWS} different rows with a symptom, cause or measure column; there are "
            f"{len(usable)}. Name the columns with --column HEADER=ROLE, where ROLE is {', '.join(types)}."
        )
    if unclear := sum(example is None for example in labelled.values()):
        notes.append(f"{unclear:,} of {len(cells):,} different cells are too long or unclear to learn from")
    notes.append("The scores are against labels made from the columns, not checked by anyone")

    chance = random.Random(0)
    chance.shuffle(usable)
    accounts = [_account(row, pack, chance) for row in usable]
    size = min(len(usable) // DEV_EVERY, DEV_MOST)
    training = {example.passage: example for row in usable[size:] for example in row}
    return Labels([*training.values(), *accounts[size:]], notes), Labels(accounts[:size], [])


def _rows(paths: Sequence[Path], pack: Pack, choices: Mapping[str, str], notes: list[str]) -> Iterator[list[Passage]]:
    reports = []
    for path in (path for path in find_files(paths) if not reason_to_skip(path)):
        try:
            reading = read_file(path, pack.headers.with_choices(choices))
            for record in reading.records:
                yield [Passage(segment.text.strip(), segment.role) for segment in pack.splitter.split(record)[0]]
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        reports.append(reading.report())
        notes += [f"{path}, {where}: {reason}" for where, reason in reading.problems if "not loaded" in reason]
    if unmatched := unmatched_columns(choices, reports):
        raise KgError(f"--column {unmatched[0]}: no file has this header.")


def _corrected(guess: Example, type_: str, pack: Pack) -> Example | None:
    """The model's reading where it is sure and agrees with the column. Otherwise a short cell is itself the name."""
    passage, mentions, _ = guess
    file, folded = pack.faults, fold(passage.text)
    if folded in file.blanks or not (clauses := list(islice(CLAUSE.finditer(folded), 3))):
        return None
    if any(rule.fullmatch(clauses[0][0]) for rule in (file.cases.healthy, file.column_training.unknown)):
        return None if any(m.label == type_ for m in mentions) else guess
    start, end = clauses[0].span()
    for filler in file.column_training.filler.finditer(clauses[0][0]):
        start, end = (
            (start + filler.end(), end) if filler.start() == 0 else (start, clauses[0].start() + filler.start())
        )
    own = [m for m in mentions if m.label == type_]
    if len(clauses) > 2 or not 2 <= end - start <= LONGEST_NAME:
        return guess if own and min(m.score for m in own) >= LIKELY else None
    covered = sum(min(m.end, end) - max(m.start, start) for m in mentions if m.start < end and m.end > start)
    if own and min(m.score for m in own) >= SURE and (covered + 1 >= end - start or len(clauses) > 1):
        return guess
    site = []
    if type_ == file.cases.symptom:
        cuts = [m.end for m in mentions if m.label == file.cases.site] + [m.start for m in own]
        if cut := next((cut for cut in cuts if start + 2 <= cut <= end - 2), None):
            site, start = [Mention(start, cut, file.cases.site)], cut
    return Example(passage, [*site, Mention(start, end, type_), *(m for m in mentions if m.start >= end)])


def _account(row: Sequence[Example], pack: Pack, chance: random.Random) -> Example:
    text, parts = "", []
    for example in row:
        if text:
            text += "" if text[-1] in "，。；,;" else chance.choice("，，，。；")
            is_bare = bool(example.mentions) and example.mentions[0].start == 0
            text += chance.choice(pack.faults.column_training.before.get(example.passage.role) or [""]) * is_bare
        parts.append((len(text), example))
        text += example.passage.text
    return joined(Passage(text), parts)
