"""Labelled text from JSON Lines or CoNLL files. Every problem is found before any is reported."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from graph.errors import InputError
from graph.files import find_files, numbered_lines, read_text
from graph.records import Example, Mention, Passage

PROBLEMS_SHOWN = 20
Problem = tuple[int, str]


class _Span(BaseModel):
    start: int
    end: int
    label: str = Field(min_length=1)
    text: str | None = None


class _Unlabelled(BaseModel):
    text: str
    role: str = "text"
    mentions: list[_Span] = []


class _Labelled(_Unlabelled):
    mentions: list[_Span]


def read_labels(paths: Sequence[Path]) -> list[Example]:
    examples = _read(paths, _Labelled, _conll)
    if not any(example.mentions for example in examples):
        raise InputError(f"There are no labelled mentions in {', '.join(map(str, paths))}.")
    return examples


def read_passages(paths: Sequence[Path]) -> list[Passage]:
    """Unlabelled text: JSON Lines, or a text on each line."""
    return [example.passage for example in _read(paths, _Unlabelled, _plain_lines)]


def _read(
    paths: Sequence[Path], form: type[_Unlabelled], other_format: Callable[[str], Iterator[Example | Problem]]
) -> list[Example]:
    examples, problems = [], []
    for path in find_files(paths):
        try:
            text = read_text(path)
        except (InputError, OSError) as error:
            problems.append(f"{path}: {error}")
            continue
        for item in _json_lines(text, form) if path.suffix.lower() in {".jsonl", ".json"} else other_format(text):
            if isinstance(item, Example):
                examples.append(item)
            else:
                problems.append(f"{path}, line {item[0]}: {item[1]}")
    if problems:
        more = [f"and {len(problems) - PROBLEMS_SHOWN} more"] if len(problems) > PROBLEMS_SHOWN else []
        raise InputError("\n".join(["Fix these lines first:", *problems[:PROBLEMS_SHOWN], *more]))
    return examples


def _plain_lines(content: str) -> Iterator[Example]:
    return (Example(Passage(line), []) for _, line in numbered_lines(content) if line.strip())


def _json_lines(content: str, form: type[_Unlabelled]) -> Iterator[Example | Problem]:
    for number, raw in numbered_lines(content):
        if not raw.strip():
            continue
        try:
            line = form.model_validate_json(raw)
        except ValidationError as error:
            yield from ((number, f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip()) for e in error.errors())
            continue
        mentions = sorted(Mention(span.start, span.end, span.label) for span in line.mentions)
        yield from ((number, problem) for span in line.mentions if (problem := _check(span, line.text)))
        yield from (
            (number, f"spans {a.start}-{a.end} and {b.start}-{b.end} overlap")
            for a, b in pairwise(mentions)
            if b.start < a.end
        )
        if line.text.strip():
            yield Example(Passage(line.text, line.role), mentions)


def _check(span: _Span, text: str) -> str | None:
    name, found = f"span {span.start}-{span.end}", text[span.start : span.end]
    if span.text is not None and found != span.text:
        hint = "; the end must be exclusive" if text[span.start : span.end + 1] == span.text else ""
        return f"{name} is {found!r}, not {span.text!r}{hint}"
    if not 0 <= span.start < span.end <= len(text):
        return f"{name} is empty or outside the text of {len(text)} characters"
    return None


def _conll(content: str) -> Iterator[Example | Problem]:
    """A token and its BIO, BMEO or BMES tag on each line, with an empty line between sentences."""
    for is_sentence, lines in groupby(numbered_lines(content), key=lambda line: bool(line[1].strip())):
        if not is_sentence:
            continue
        text, is_open = "", False
        mentions: list[Mention] = []
        for number, line in lines:
            *columns, tag = line.split()
            token = columns[0] if columns else line[0]
            part, _, label = tag.partition("-")
            if not (columns or token.isspace()) or not (tag == "O" or (part in {"B", "I", "M", "E", "S"} and label)):
                yield number, f"expected a character and a tag such as B-Cause or O, found {line!r}"
                continue
            start, text = len(text), text + token
            if part in {"B", "S"}:
                mentions.append(Mention(start, len(text), label))
            elif label and is_open and mentions[-1].label == label:
                mentions[-1] = mentions[-1]._replace(end=len(text))
            elif label:
                yield number, f"{tag} continues no {label} mention"
                mentions.append(Mention(start, len(text), label))
            is_open = part in {"B", "I", "M"}
        if text.strip():
            yield Example(Passage(text), mentions)
