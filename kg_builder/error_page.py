"""One self-contained HTML page of a model's mistakes, each in its text. It has no script and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

from extractors.examples import Span
from extractors.mistakes import Mistake, mistakes
from graph.records import Example

CONTEXT = 24
OPEN_BELOW = 200
TITLES = {
    "missed": "Missed 漏标",
    "extra": "Extra 多标",
    "boundary": "Wrong boundary 边界错误",
    "label": "Wrong label 类型错误",
    "relation missed": "Missed relation 关系漏标",
    "relation extra": "Extra relation 关系多标",
}
HEAD = """<!doctype html><html lang="zh"><meta charset="utf-8"><title>Errors 错误分析</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width"><style>
body { font: 15px/1.7 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; color: #1c2430 }
table { border-collapse: collapse; margin: .5rem 0 1.5rem } details table { width: 100% }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #dde3ea; text-align: left; vertical-align: top }
.n { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap } details .n { width: 3rem }
summary { cursor: pointer; font-weight: 600 } small, th { color: #566273 } small { margin: 0 .3em }
mark { border-radius: 3px; padding: 1px 2px } .wanted mark { background: #c9edd3 } .given mark { background: #ffd9d2 }
</style><h1>Errors 错误分析</h1>"""


def write_error_page(gold: Sequence[Example], found: Sequence[Example], scores: dict[str, Any], path: Path) -> None:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for number, (truth, guess) in enumerate(zip(gold, found, strict=True), 1):
        for mistake in mistakes(truth, guess, "relations" in scores):
            groups[mistake.kind, mistake.label].append(_row(number, truth.passage.text, mistake))
    total = sum(map(len, groups.values()))
    parts = [HEAD, *_scores("Mentions 实体", scores)]
    parts += _scores("Relations 关系", scores["relations"]) if "relations" in scores else []
    parts.append(
        f'<p>{total:,} errors in {len(gold):,} records, the commonest kind first. <span class="wanted"><mark>Labelled '
        '标注</mark></span> <span class="given"><mark>Model 模型</mark></span></p>'
    )
    for place, ((kind, label), rows) in enumerate(sorted(groups.items(), key=lambda item: -len(item[1]))):
        parts += [
            f"<details{' open' * (total < OPEN_BELOW or not place)}>",
            f"<summary>{TITLES[kind]} · {escape(label)} · {len(rows):,}</summary>",
            '<table><tr><th class="n">Record</th><th>Text</th><th class="n">Score</th></tr>',
            *rows,
            "</table></details>",
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(parts) + "\n", encoding="utf-8")


def _scores(title: str, scores: dict[str, Any]) -> Iterator[str]:
    numbers = "".join(f'<th class="n">{name}</th>' for name in ("Precision", "Recall", "F1", "Labelled"))
    yield f"<table><tr><th>{title}</th>{numbers}</tr>"
    for label, row in [*scores["by_label"].items(), ("micro", scores), ("macro", scores["macro"])]:
        cells = [*(f"{row[name]:.3f}" for name in ("precision", "recall", "f1")), row.get("support", "")]
        yield f"<tr><td>{escape(label)}</td>" + "".join(f'<td class="n">{cell}</td>' for cell in cells) + "</tr>"
    yield "</table>"


def _row(number: int, text: str, mistake: Mistake) -> str:
    spans = mistake.wanted + mistake.given
    start, end = max(0, min(s[0] for s in spans) - CONTEXT), min(len(text), max(s[1] for s in spans) + CONTEXT)
    lines = "".join(
        f'<div class="{side}">{"…" * (start > 0)}{_marked(text, start, end, own)}{"…" * (end < len(text))}</div>'
        for side, own in (("wanted", mistake.wanted), ("given", mistake.given))
        if own
    )
    score = "" if mistake.score is None else f"{mistake.score:.2f}"
    return f'<tr><td class="n">{number}</td><td>{lines}</td><td class="n">{score}</td></tr>'


def _marked(text: str, start: int, end: int, spans: Sequence[Span]) -> str:
    """One mention with its label, or a relation's head and tail, which may overlap."""
    names = [spans[0][2]] if len(spans) == 1 else ["head 头", "tail 尾"]
    html = ""
    for low, high in pairwise(sorted({start, end, *(edge for span in spans for edge in span[:2])})):
        piece = escape(text[low:high])
        ending = "".join(f"<small>{escape(name)}</small>" for name, s in zip(names, spans, strict=True) if s[1] == high)
        html += f"<mark>{piece}{ending}</mark>" if any(s[0] <= low < s[1] for s in spans) else piece
    return html
