"""Labels made from a log whose columns already keep symptom, cause and measure apart."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from extractors.examples import joined
from extractors.labels.reading import Labels
from extractors.tagger import Tagger
from extractors.times import MOMENT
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


def labels_from_columns(
    paths: Sequence[Path], pack: Pack, model: Path, choices: Mapping[str, str], dev_share: float | None
) -> tuple[Labels, Labels]:
    """For training and for dev. Each cell is an example, and so is each row, told as running text."""
    rules = pack.faults.cases
    types = {rules.symptom_role: rules.symptom, "cause": rules.cause, "measure": rules.action}
    notes: list[str] = []
    rows = [[cell for cell in row if cell.role in types] for row in _rows(paths, pack, choices, notes)]
    rows = [list(row) for row in sorted({tuple(row) for row in rows if row})]
    cells = sorted({cell for row in rows for cell in row})
    labelled = {
        cell: corrected(guess, types[cell.role], pack)
        for cell, guess in zip(cells, Tagger.load(model).tag(cells), strict=True)
    }
    usable = [found for row in rows if (found := [example for cell in row if (example := labelled[cell])])]
    if len(usable) < FEWEST_ROWS:
        raise KgError(
            f"--columns needs {FEWEST_ROWS} different rows with a symptom, cause or measure column; there are "
            f"{len(usable)}. Name the columns with --column HEADER=ROLE, where ROLE is {', '.join(types)}."
            + "".join(f"\n{note}" for note in notes)
        )
    if unclear := sum(example is None for example in labelled.values()):
        notes.append(f"{unclear:,} of {len(cells):,} different cells are too long or unclear to learn from")
    notes.append("The scores are against labels made from the columns, not checked by anyone")

    chance = random.Random(0)
    chance.shuffle(usable)
    accounts = [_account(row, pack, chance) for row in usable]
    size = max(1, int(dev_share * len(usable))) if dev_share else min(len(usable) // DEV_EVERY, DEV_MOST)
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
            notes.append(f"{path} is left out: {error}")
            continue
        reports.append(reading.report())
        notes += [f"{path}, {where}: {reason}" for where, reason in reading.problems if "not loaded" in reason]
    if unmatched := unmatched_columns(choices, reports):
        raise KgError(f"--column {unmatched[0]}: no file has this header.")


def corrected(guess: Example, type_: str, pack: Pack) -> Example | None:
    """The model's reading where it agrees with the column. Else a cell that says one short thing is itself the name."""
    passage, mentions, _ = guess
    file, folded = pack.faults, fold(passage.text)
    own = [m for m in mentions if m.label == type_]
    clauses = [] if folded in file.blanks else list(_telling_clauses(folded, pack))
    if not clauses:
        return None if own or folded in file.blanks else guess
    start, end = clauses[0]
    if len(clauses) > 1 or end - start > LONGEST_NAME:
        return guess if own and min(m.score for m in own) >= LIKELY else None
    is_symptom = type_ == file.cases.symptom
    if (
        own
        and min(m.score for m in own) >= SURE
        and own[-1].end + 1 >= end
        and (is_symptom or own[0].start <= start + 1)
    ):
        return guess
    site = []
    if is_symptom:
        cuts = [(max(m.start, start), m.end) for m in mentions if m.label == file.cases.site]
        if cut := next(((a, b) for a, b in [*cuts, *((start, m.start) for m in own)] if a + 2 <= b <= end - 2), None):
            site, start = [Mention(*cut, file.cases.site)], cut[1]
    return Example(passage, [*site, Mention(start, end, type_), *(m for m in mentions if m.start >= end)])


def _telling_clauses(folded: str, pack: Pack) -> Iterator[tuple[int, int]]:
    """Each clause less its date and filler, unless it is then empty, or tells only that all is well or unknown."""
    rules = pack.faults.column_training
    for clause in CLAUSE.finditer(folded):
        start, end = clause.span()
        if moment := MOMENT.match(folded, start, end):
            start = end - len(folded[moment.end() : end].lstrip())
        offset = start
        for filler in rules.filler.finditer(folded[start:end]):
            start, end = (offset + filler.end(), end) if filler.start() == 0 else (start, offset + filler.start())
        is_empty = any(rule.fullmatch(folded[start:end]) for rule in (pack.faults.cases.healthy, rules.unknown))
        if end - start >= 2 and not is_empty:
            yield start, end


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
