"""From an engineer's sentence to the cases that are like it."""

import re
import sqlite3
from typing import Any, NamedTuple

from extractors.cases.builder import pattern_spans
from extractors.fields import Segment
from graph.folding import fold, normalise
from graph.records import Name
from graph.store import queries
from graph.store.queries import CaseKey
from kg_builder.pack import Pack
from kg_builder.stages import Tools, tag

CLOSE = 0.6
SIMILAR_SHOWN = 5
VAGUE = re.compile("(?:有|出了?|出现|发生)?(?:故障|异常|问题|毛病|坏了|不正常|不好使)")
CHATTER = re.compile(
    r"请问|帮我|查一下|看看|为什么|为啥|怎么(?:办|回事|处理|解决|修)|咋回事|(?:是|有)?(?:什么|啥|哪些)原因|的?原因|如何处理|"
    r"老是|总是|经常|一直|突然|今天|刚才|出现|发生|可能|[了呢啊吗呀的]|[,。?!、]"
)


class Question(NamedTuple):
    equipment: list[str]
    symptoms: list[str]
    codes: list[str]


class Found(NamedTuple):
    cases: set[CaseKey]
    symptoms: list[str]
    """The symptoms whose cases these are."""
    is_near: bool
    is_other_equipment: bool
    similar: list[dict[str, Any]]


def understand(pack: Pack, tools: Tools, text: str) -> Question:
    """The tagger reads the sentence. What it leaves, chatter aside, is searched for known equipment and symptoms."""
    linker, segment = pack.linker, Segment("", 0, "symptom", text)
    spans = pattern_spans(pack.file.columns, segment, fold(text))
    codes = [span for span in spans if span.label == "Code"]
    mentions = [m for m in tag(tools, [[segment]])[0][0] if not any(m.start < c.end and c.start < m.end for c in codes)]
    equipment = [text[m.start : m.end] for m in mentions if m.label == "Position"]
    symptoms = [CHATTER.sub("", normalise(text[m.start : m.end])) for m in mentions if m.label == "Phenomenon"]

    rest = fold(text)
    for start, end in [(m.start, m.end) for m in mentions if m.label == "Position"] + [(s.start, s.end) for s in spans]:
        rest = rest[:start] + " " * (end - start) + rest[end:]
    rest = CHATTER.sub("", normalise(rest))
    if not equipment and (head := linker.vocabulary.head("Position", rest)):
        equipment, rest = [head[0].name], head[1]
        symptoms = [(linker.vocabulary.head("Position", s) or (None, s))[1] for s in symptoms]
    if not symptoms:
        known = linker.vocabulary.head("Phenomenon", rest)
        symptoms = [known[0].name] if known else [] if codes else [rest]
    symptoms = [symptom for symptom in symptoms if symptom and not VAGUE.fullmatch(symptom)]

    def names(type_: str, texts: list[str]) -> list[str]:
        return list(dict.fromkeys(entity.name for entity in linker.link([Name(type_, text) for text in texts])))

    return Question(names("Position", equipment), names("Phenomenon", symptoms), names("Code", [c.text for c in codes]))


def search(db: sqlite3.Connection, pack: Pack, question: Question) -> Found:
    """The same symptom on the same kind of equipment; failing that, a near one; failing that, on other equipment."""
    coded = None
    if question.codes:
        coded = queries.cases_with(
            db, [key for code in question.codes for key in queries.entities_named(db, "Code", code)]
        )
    circles = [_equipment_circles(db, pack, name) for name in question.equipment[:1]]
    if not question.symptoms:
        cases = coded if coded is not None else queries.cases_with(db, circles[0][0]) if circles else set()
        return Found(cases, [], False, False, [])

    keys = {name: key for key, name in queries.entity_names(db, "Phenomenon").items()}
    alike = [dict(pack.linker.similar("Phenomenon", symptom, keys)) for symptom in question.symptoms]
    names = {key: name for name, key in keys.items()}
    shown = queries.cases_by_entity(db, {keys[name] for scores in alike for name in scores})
    if coded is not None:
        shown = {key: cases & coded for key, cases in shown.items()}
    sites = queries.entities_in(db, set().union(*shown.values()), "AT") if circles else {}

    def on(equipment: set[int] | None) -> dict[str, set[CaseKey]]:
        kept = (
            (key, {c for c in cases if equipment is None or not equipment.isdisjoint(sites.get(c, ()))})
            for key, cases in shown.items()
        )
        return {names[key]: cases for key, cases in kept if cases}

    within = [on(circle) for circle in circles[0]] if circles else [on(None)]
    attempts = [(cases, floor, False) for floor in (1.0, CLOSE) for cases in within]
    for available, floor, is_other in [*attempts, (on(None), 1.0, True)]:
        matched = [[name for name, score in scores.items() if score >= floor and name in available] for scores in alike]
        each = [set().union(*(available[name] for name in group)) for group in matched if group]
        if each:
            used = sorted({name for group in matched for name in group}, key=lambda name: (-len(available[name]), name))
            similar = _similar(alike, within[-1], used)
            return Found(set.intersection(*each) or set.union(*each), used, floor < 1, is_other, similar)
    return Found(coded or set(), [], False, False, _similar(alike, within[-1], []))


def _similar(
    alike: list[dict[str, float]], available: dict[str, set[CaseKey]], used: list[str]
) -> list[dict[str, Any]]:
    rest = available.keys() - set(used)
    rows = [(max(scores.get(name, 0.0) for scores in alike), len(available[name]), name) for name in rest]
    rows.sort(key=lambda row: (-row[0], -row[1], row[2]))
    return [{"name": name, "count": count, "score": score} for score, count, name in rows[:SIMILAR_SHOWN]]


def _equipment_circles(db: sqlite3.Connection, pack: Pack, name: str) -> list[set[int]]:
    """The equipment of the named class, then of each wider class. Without a class, all whose name holds this one."""
    _, classes, _ = pack.linker.read("Position", name)
    if pack.linker.vocabulary.exact("Position", normalise(name)):
        classes = (name, *classes)
    if not classes:
        return [{key for key, other in queries.entity_names(db, "Position").items() if name in other}]
    return [queries.descendants(db, queries.entities_named(db, "Position", class_)) for class_ in classes]
