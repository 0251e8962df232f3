"""New labelled text from old, so that a small model learns contexts and word shapes rather than records."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from extractors.tagger import WINDOW
from graph.records import Example, Mention, Passage

Piece = tuple[str, str]
"""Some text and its label, which is empty outside mentions."""
Clause = list[Piece]

AFTER_CLAUSE = re.compile(r"(?<=[，。；,;\n])")
DIGIT = re.compile(r"[1-9]")
CAPITALS = re.compile(r"[A-Z]{2,}")


def with_doubtful_role(example: Example, roles: Sequence[str], chance: random.Random) -> Example:
    """People write causes in the symptom column, and whole accounts in any."""
    roll = chance.random()
    role = roles[0] if roll < 0.1 else chance.choice(roles) if roll < 0.14 else example.passage.role
    return example._replace(passage=example.passage._replace(role=role))


def fitting_windows(example: Example) -> Iterator[Example]:
    """The example in parts that the network can take, cut outside mentions and after a clause where there is one."""
    (text, role), mentions = example
    start = 0
    while start < len(text):
        end = start + WINDOW
        if end < len(text):
            end = start + WINDOW - len(AFTER_CLAUSE.split(text[start + WINDOW // 2 : end])[-1])
            end = next((m.start for m in mentions if start < m.start < end < m.end), end)
        inside = [m for m in mentions if m.start < end and m.end > start]
        shifted = [Mention(max(m.start, start) - start, min(m.end, end) - start, m.label) for m in inside]
        yield Example(Passage(text[start:end], role), shifted)
        start = end


class Rewriter:
    def __init__(self, examples: Sequence[Example], roles: Sequence[str]) -> None:
        self._roles = roles
        self._records = [(_clauses(example), example.passage.role) for example in examples]
        self._texts = [example.passage.text for example in examples]
        names = defaultdict(set)
        for (text, _), mentions in examples:
            for start, end, label, _ in mentions:
                names[label].add(text[start:end])
        self._names = {label: sorted(texts) for label, texts in names.items()}
        self._asides = [c for clauses, _ in self._records for c in clauses if not any(label for _, label in c)]

    def copy(self, chance: random.Random) -> Iterator[Example]:
        """Every record rewritten once, with labels that still hold."""
        for clauses, role in self._records:
            pieces = [self._vary(piece, chance) for clause in self._splice(clauses, chance) for piece in clause]
            example = _assemble(_retype(pieces, chance), role)
            yield from fitting_windows(with_doubtful_role(example, self._roles, chance))

    def garbled_copy(self, chance: random.Random) -> Iterator[Passage]:
        """A copy with stray fragments spliced in, which only a teacher can label."""
        for (text, role), _ in self.copy(chance):
            for _ in range(chance.randint(0, 1 + len(text) // 25)):
                donor, at = chance.choice(self._texts), chance.randrange(len(text))
                start = chance.randrange(len(donor))
                text = text[:at] + donor[start : start + chance.randint(1, 5)] + text[at + chance.randint(0, 3) :]
            yield Passage(text[:WINDOW], role)

    def _splice(self, clauses: list[Clause], chance: random.Random) -> list[Clause]:
        roll = chance.random()
        if roll < 0.3:
            other, _ = chance.choice(self._records)
            clauses = clauses[: chance.randint(1, len(clauses))] + other[chance.randrange(len(other)) :]
        elif roll < 0.36:
            clauses = clauses[: chance.randint(1, len(clauses))]
        if self._asides and chance.random() < 0.15:
            at = chance.randint(0, len(clauses))
            clauses = [*clauses[:at], chance.choice(self._asides), *clauses[at:]]
        stop = [("，", "")]
        ended = [c if not c[-1][1] and AFTER_CLAUSE.search(c[-1][0]) else c + stop for c in clauses[:-1]]
        return ended + clauses[-1:]

    def _vary(self, piece: Piece, chance: random.Random) -> Piece:
        text, label = piece
        roll = chance.random()
        if not label or roll < 0.4:
            return piece
        other = chance.choice(self._names[label])
        if roll < 0.82 or min(len(text), len(other)) < 4:
            return other, label
        return other[: chance.randint(2, len(other) - 2)] + text[chance.randint(2, len(text) - 2) :], label


def _clauses(example: Example) -> list[Clause]:
    text, at = example.passage.text, 0
    clauses: list[Clause] = [[]]
    for start, end, label, _ in [*example.mentions, Mention(len(text), len(text), "")]:
        first, *later = AFTER_CLAUSE.split(text[at:start])
        clauses[-1].append((first, ""))
        clauses += [[(part, "")] for part in later]
        clauses[-1].append((text[start:end], label))
        at = end
    return [kept for clause in clauses if (kept := [piece for piece in clause if piece[0]])]


def _retype(pieces: list[Piece], chance: random.Random) -> list[Piece]:
    """Other numbers and abbreviations, and another typist's commas and spaces."""
    comma = chance.choices(["，", " ", "", "。"], [86, 6, 4, 4])[0]
    is_spaced = chance.random() < 0.04
    typed = []
    for original, label in pieces:
        text = DIGIT.sub(lambda _: chance.choice("123456789"), original) if chance.random() < 0.5 else original
        if chance.random() < 0.15:
            text = CAPITALS.sub(lambda m: "".join(chance.choices("ABCDEFGHIJKLMNOPRSTUVWXZ", k=len(m[0]))), text)
        if is_spaced and len(text) > 1 and chance.random() < 0.3:
            at = chance.randint(1, len(text) - 1)
            text = f"{text[:at]} {text[at:]}"
        typed.append((text if label else text.replace("，", comma), label))
    if not typed[-1][1] and len(typed) > 1 and chance.random() < 0.3:
        typed[-1] = typed[-1][0].rstrip("，。；,;"), ""
    return typed


def _assemble(pieces: list[Piece], role: str) -> Example:
    text, mentions = "", []
    for piece, label in pieces:
        if label:
            mentions.append(Mention(len(text), len(text) + len(piece), label))
        text += piece
    return Example(Passage(text, role), mentions)
