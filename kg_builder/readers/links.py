"""What a linker learns from: pairs, alias lists and flow tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

from extractors.cases.flows import Flows
from graph.errors import InputError
from graph.folding import fold
from kg_builder.pack import ARCHITECTURE_PACK, Pack
from kg_builder.readers import names
from kg_builder.readers.lists import BLANKS, ListMatcher, Row, holds_codes, read_rows, refuse
from linkers.model_folder import Purpose
from linkers.pairs import Links, Pair

VERDICTS = {
    **dict.fromkeys(["1", "1.0", "TRUE", "YES", "Y", "SAME", "是", "相同", "同", "√"], True),
    **dict.fromkeys(["0", "0.0", "FALSE", "NO", "N", "DIFFERENT", "否", "不同", "×"], False),
}
SPLITS = {
    **dict.fromkeys(["TRAIN", "TRAINING", "训练", "训练集"], "train"),
    **dict.fromkeys(["DEV", "VALID", "VAL", "VALIDATION", "验证", "验证集"], "dev"),
    **dict.fromkeys(["TEST", "测试", "测试集"], "test"),
    "": "",
}
VIEWS = {"flow": "LogicalElement", "function": "Function", "physical": "PhysicalElement"}
ENDS = ("source", "target")
HEADERS = {
    "left": [*names.MENTION, "text1", "text_a", "sentence1", "name1", "名称1", "名称A", "左"],
    "right": [*names.TERM, "text2", "text_b", "sentence2", "name2", "名称2", "名称B", "右", "normalized_result"],
    "text": names.NAME,
    "aliases": names.ALIASES,
    "flow": names.FLOW,
    "function": names.FUNCTION,
    "physical": names.PHYSICAL,
    "source": ["发送方", "源", "起点", "source name", "sender", "from"],
    "target": ["接收方", "目的", "终点", "target name", "destination", "receiver", "to"],
    "source_type": ["发送方类型"],
    "target_type": ["接收方类型", "destination type"],
    "same": ["是否相同", "相同", "标签", "label", "match", "is_same", "是否匹配", "是否一致"],
    "type": ["类型"],
    "family": ["易混组"],
    "split": ["划分"],
}
MOST_RIVALS = 10


def read_links(paths: Sequence[Path], notes: list[str], columns: Mapping[str, str] | None = None) -> Links:
    roles = ["left", "right", "text", "aliases", *VIEWS, *ENDS]
    pairs: list[Pair] = []
    terms: dict[str, str] = {}
    families = defaultdict(list)
    purposes: dict[Purpose, str] = {}
    problems = []
    unread: dict[tuple[str, str], set[bool | None]] = defaultdict(set)
    for row in read_rows(paths, ListMatcher(HEADERS, roles, _pair_columns, columns or {}), notes):
        try:
            purpose, found = _pairs(row)
        except InputError as error:
            problems.append(row.error(str(error)))
            continue
        purposes.setdefault(purpose, row.file)
        pairs += found
        for header, cell in row.others.items() if purpose == "normalising" else ():
            unread[row.file, header].add(VERDICTS.get(fold(cell.strip())))
        if "aliases" in row.roles and (name := row.get("text") or row.get("right")):
            terms[name] = ""
            families[row.file, row.get("family") or name].append(Pair(name, "", False, row.get("type"), _split(row)))
    doubtful = (place for place, verdicts in unread.items() if verdicts == {True, False})
    refuse(
        problems
        + [f"{file}: if {name} says which pairs match, call it `same`; else delete it" for file, name in doubtful]
    )
    for family in families.values():
        for place, member in enumerate(family):
            pairs += [member._replace(right=other.left) for other in family[place + 1 : place + 1 + MOST_RIVALS]]
    if "mapping" in purposes and len(purposes) > 1:
        raise InputError(f"{purposes['mapping']} maps elements, and other files pair names. Train a model on each.")
    if not pairs:
        raise InputError(f"There are no pairs in {', '.join(map(str, paths))}.")
    return Links(list(dict.fromkeys(pairs)), terms, "merging" if "merging" in purposes else next(iter(purposes)))


def _pairs(row: Row) -> tuple[Purpose, list[Pair]]:
    label, split = row.get("type"), _split(row)
    if "aliases" in row.roles:
        name = row.get("text") or row.get("right")
        if not name and row.listed("aliases"):
            raise InputError("aliases with no name")
        return "merging", [Pair(alias, name, True, label, split) for alias in row.listed("aliases")]
    verdict = VERDICTS.get(fold(row.get("same"))) if "same" in row.roles else True
    if verdict is None:
        raise InputError(f"{row.get('same')!r} does not say whether the two are the same; write 1 or 0")
    if len(row.roles & {*VIEWS, *ENDS}) > 1:
        elements = sorted(_elements(row), key=lambda element: list(VIEWS).index(element[0]))
        crossing = ((one, other) for one, other in combinations(elements, 2) if one[0] != other[0])
        return "mapping", [Pair(left, right, verdict, VIEWS[view], split) for (_, left), (view, right) in crossing]
    sides = [role for role in ("left", "text", "right") if role in row.roles]
    if len(sides) < 2:
        raise InputError("not a pair; give the columns left and right, name and aliases, or those of a flow table")
    left, right = row.get(sides[0]), row.get(sides[-1])
    if not left or ("same" in row.roles and not right):
        raise InputError("a name of the pair is missing")
    if "same" not in row.roles:
        terms = [term.strip() for term in right.split("##") if fold(term.strip()) not in BLANKS]
        return "normalising", [Pair(left, term, True, label, split) for term in terms or [""]]
    return "merging", [Pair(left, right, verdict, label, split)]


def _elements(row: Row) -> Iterator[tuple[str, str]]:
    flows, rules = _flows(), _flows().rules

    def named(role: str) -> list[str]:
        return [cell[start:end] for cell in row.cells.get(role, ()) for start, end in flows.parts(cell, role)]

    yield from ((view, name) for view in VIEWS for name in named(view))
    for end in (end for end in ENDS if named(end)):
        type_ = rules.view_of(row.get(f"{end}_type")) if row.get(f"{end}_type") else rules.physical
        if type_ is None:
            raise InputError(f"{row.get(f'{end}_type')!r} is not a function, a logical element or a physical one")
        yield from ((view, name) for view, own in VIEWS.items() if own == type_ for name in named(end))


@cache
def _flows() -> Flows:
    return Pack(ARCHITECTURE_PACK).flows


def _split(row: Row) -> str:
    if (split := SPLITS.get(fold(row.get("split")))) is None:
        raise InputError(f"the split {row.get('split')!r} is not train, dev or test")
    return split


def _pair_columns(columns: list[list[str]]) -> list[str]:
    """Two columns of names, then perhaps one of verdicts."""
    named = [number for number, cells in enumerate(columns) if not holds_codes(cells) and not _holds_verdicts(cells)]
    if len(named) != 2:
        return []
    roles = dict(zip(named, ("left", "right"), strict=True))
    roles |= {number: "same" for number, cells in enumerate(columns) if _holds_verdicts(cells)}
    return [roles.get(number, f"column_{number + 1}") for number in range(len(columns))]


def _holds_verdicts(cells: list[str]) -> bool:
    return 5 * sum(fold(cell) in VERDICTS for cell in cells[1:]) > 3 * sum(map(bool, cells[1:]))
