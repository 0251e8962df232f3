"""New labelled text from old, so that a small model learns contexts and word shapes rather than records."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractors.examples import assemble
from extractors.tagger import WINDOW
from extractors.training.corpus import AFTER_CLAUSE, fitting_windows
from graph.records import Example, Mention, Passage

DIGIT = re.compile(r"[1-9]")
CAPITALS = re.compile(r"[A-Z]{2,}")
WORD_EDGE = re.compile(r"(?<![a-z])|(?![a-z])")
Place = tuple[int, int]
"""A piece of a clause, and one of its mentions."""


class Piece(NamedTuple):
    """Plain text, or mentions that overlap one another, the longest first, with the relations among them."""

    text: str
    mentions: tuple[Mention, ...] = ()
    relations: tuple[tuple[int, int, str], ...] = ()


class Clause(NamedTuple):
    """A clause, or several that relations join."""

    pieces: list[Piece]
    relations: list[tuple[Place, Place, str]]


def with_doubtful_role(example: Example, roles: Sequence[str], chance: random.Random) -> Example:
    """People write causes in the symptom column, and whole accounts in any."""
    roll = chance.random()
    role = roles[0] if roll < 0.1 else chance.choice(roles) if roll < 0.14 else example.passage.role
    return example._replace(passage=example.passage._replace(role=role))


class Rewriter:
    def __init__(self, examples: Sequence[Example], roles: Sequence[str]) -> None:
        self._roles = roles
        self._records = [(_clauses(example), example.passage.role) for example in examples]
        self._texts = [example.passage.text for example in examples]
        clauses = [clause for each, _ in self._records for clause in each]
        names = defaultdict(set)
        for piece in (piece for clause in clauses for piece in clause.pieces if piece.mentions):
            names[piece.mentions[0].label].add(piece)
        self._names = {label: sorted(pieces) for label, pieces in names.items()}
        self._asides = [clause for clause in clauses if not any(piece.mentions for piece in clause.pieces)]
        self._comma = max(["，", ", ", " "], key=lambda mark: sum(mark in text for text in self._texts))

    def copy(self, chance: random.Random) -> Iterator[Example]:
        """Every record rewritten once, with labels that still hold."""
        for clauses, role in self._records:
            varied = [self._vary(clause, chance) for clause in self._splice(clauses, chance)]
            example = _assemble(_retype(varied, chance), role)
            if example.passage.text.strip():
                yield from fitting_windows(with_doubtful_role(example, self._roles, chance))

    def garbled_copy(self, chance: random.Random) -> Iterator[Passage]:
        """A copy with stray fragments spliced in, which only a teacher can label."""
        for example in self.copy(chance):
            text = example.passage.text
            for _ in range(chance.randint(0, 1 + len(text) // 25)):
                donor = chance.choice(self._texts)
                start, end = _stretch(donor, chance.randint(1, 5), chance)
                at, after = _stretch(text, chance.randint(0, 3), chance)
                text = text[:at] + donor[start:end] + text[after:]
            if text.strip():
                yield Passage(text[:WINDOW], example.passage.role)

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
        ended = [c if _is_ended(c) else c._replace(pieces=[*c.pieces, Piece(self._comma)]) for c in clauses[:-1]]
        return ended + clauses[-1:]

    def _vary(self, clause: Clause, chance: random.Random) -> Clause:
        # A relation to an inner mention would not survive a swap.
        fixed = {piece for *ends, _ in clause.relations for piece, mention in ends if mention}
        pieces = [p if n in fixed or not p.mentions else self._swap(p, chance) for n, p in enumerate(clause.pieces)]
        return clause._replace(pieces=pieces)

    def _swap(self, piece: Piece, chance: random.Random) -> Piece:
        roll = chance.random()
        if roll < 0.4:
            return piece
        label = piece.mentions[0].label
        other = chance.choice(self._names[label])
        is_plain = len(piece.mentions) == len(other.mentions) == 1 and not piece.text.islower()
        if roll < 0.82 or not is_plain or min(len(piece.text), len(other.text)) < 4:
            return other
        text = (
            other.text[: chance.randint(2, len(other.text) - 2)] + piece.text[chance.randint(2, len(piece.text) - 2) :]
        )
        return Piece(text, (Mention(0, len(text), label),))


def _stretch(text: str, length: int, chance: random.Random) -> tuple[int, int]:
    """A random slice, widened so that it cuts no word of Latin letters."""
    start = WORD_EDGE.search(text, chance.randrange(len(text) or 1))
    assert start is not None
    end = WORD_EDGE.search(text, start.end() + length)
    assert end is not None
    return start.end(), end.end()


def _is_ended(clause: Clause) -> bool:
    return not clause.pieces[-1].mentions and bool(AFTER_CLAUSE.search(clause.pieces[-1].text))


def _clauses(example: Example) -> list[Clause]:
    pieces, places = _pieces(example)
    outer = [(places[h], places[t], label) for h, t, label, _ in example.relations if places[h][0] != places[t][0]]
    bridged = {n for head, tail, _ in outer for n in range(min(head[0], tail[0]), max(head[0], tail[0]))}
    clauses, first = [], 0
    for n in range(len(pieces)):
        if n + 1 == len(pieces) or (n not in bridged and _is_ended(Clause(pieces[n : n + 1], []))):
            own = [((h[0] - first, h[1]), (t[0] - first, t[1]), label) for h, t, label in outer if first <= h[0] <= n]
            clauses.append(Clause(pieces[first : n + 1], own))
            first = n + 1
    return clauses


def _pieces(example: Example) -> tuple[list[Piece], dict[int, Place]]:
    """The text in pieces, and where each mention went."""
    text, mentions = example.passage.text, example.mentions
    clusters: list[list[int]] = []
    reached = 0
    for index, mention in enumerate(mentions):
        if mention.start >= reached:
            clusters.append([])
        clusters[-1].append(index)
        reached = max(reached, mention.end)
    pieces: list[Piece] = []
    places: dict[int, Place] = {}
    at = 0
    for cluster in clusters:
        start, end = mentions[cluster[0]].start, max(mentions[index].end for index in cluster)
        pieces += [Piece(part) for part in AFTER_CLAUSE.split(text[at:start]) if part]
        cluster.sort(key=lambda index: mentions[index].start - mentions[index].end)
        places |= {index: (len(pieces), n) for n, index in enumerate(cluster)}
        own = [Mention(mentions[i].start - start, mentions[i].end - start, mentions[i].label) for i in cluster]
        inner = [(places[h][1], places[t][1], x) for h, t, x, _ in example.relations if h in cluster and t in cluster]
        pieces.append(Piece(text[start:end], tuple(own), tuple(inner)))
        at = end
    return pieces + [Piece(part) for part in AFTER_CLAUSE.split(text[at:]) if part], places


def _retype(clauses: list[Clause], chance: random.Random) -> list[Clause]:
    """Other numbers and abbreviations, and another typist's commas and spaces."""
    comma = chance.choices(["，", " ", "", "。"], [86, 6, 4, 4])[0]
    is_spaced = chance.random() < 0.04

    def retyped(piece: Piece) -> Piece:
        text, mentions, relations = piece
        if chance.random() < 0.5:
            text = DIGIT.sub(lambda _: chance.choice("123456789"), text)
        if chance.random() < 0.15:
            text = CAPITALS.sub(lambda m: "".join(chance.choices("ABCDEFGHIJKLMNOPRSTUVWXZ", k=len(m[0]))), text)
        if is_spaced and len(text) > 1 and len(mentions) < 2 and chance.random() < 0.3:
            at = chance.randint(1, len(text) - 1)
            text, mentions = f"{text[:at]} {text[at:]}", tuple(m._replace(end=m.end + 1) for m in mentions)
        return Piece(text if mentions else text.replace("，", comma), mentions, relations)

    typed = [clause._replace(pieces=list(map(retyped, clause.pieces))) for clause in clauses]
    last = typed[-1].pieces
    if not last[-1].mentions and chance.random() < 0.3:
        last[-1] = Piece(last[-1].text.rstrip("，。；,;"))
    return typed


def _assemble(clauses: list[Clause], role: str) -> Example:
    text, mentions, relations = "", {}, []
    for c, clause in enumerate(clauses):
        for p, piece in enumerate(clause.pieces):
            for m, (start, end, label, _) in enumerate(piece.mentions):
                mentions[c, p, m] = Mention(len(text) + start, len(text) + end, label)
            relations += [((c, p, head), (c, p, tail), label, 1.0) for head, tail, label in piece.relations]
            text += piece.text
        relations += [((c, *head), (c, *tail), label, 1.0) for head, tail, label in clause.relations]
    return assemble(Passage(text, role), mentions, relations)
