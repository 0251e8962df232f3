"""The user's own vocabulary: reading a register, and checking it against the pack's."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from graph.errors import InputError
from graph.folding import normalise
from kg_builder.pack import Pack
from kg_builder.readers import names
from kg_builder.readers.lists import ListMatcher, read_rows, refuse
from linkers.register import Entry, Register

HEADERS = {
    "text": [*names.TERM, *names.NAME, "设备", "equipment"],
    "aliases": names.ALIASES,
    "type": ["实体类型", "视图", "view"],
    "parent": ["设备类别", "设备类型", "类别", "类型", "分类", "上级", "class", "category"],
    "place": ["车站", "站名", "所属车站", "所在车站", "车号", "车组号", "station"],
    "code": ["资产编号", "设备编码", "设备编号", "编码", "编号", "id"],
}


def read_register(path: Path, pack: Pack, notes: list[str]) -> list[Entry]:
    """As written."""
    types = {
        normalise(word): name
        for name, own in pack.file.types.items()
        for word in (name, own.zh, own.en, own.label)
        if word
    }
    entries, problems = [], []
    for row in read_rows([path], ListMatcher(HEADERS, ["text"], lambda _: [], {}), notes):
        type_ = types.get(normalise(row.get("type") or pack.register_type))
        if not row.get("text"):
            problems += [row.error("aliases with no name")] * bool(row.listed("aliases"))
        elif type_ is None:
            problems.append(row.error(f"the column `type` must give one of {', '.join(pack.file.types)}"))
        else:
            entries.append(
                Entry(type_, row.get("text"), row.listed("aliases"), *map(row.get, ("parent", "place", "code")))
            )
    refuse(problems or [f"{path} holds no names."] * (not entries))
    return entries


def as_register(pack: Pack, files: Mapping[str, Sequence[Sequence[Any]]]) -> Register:
    """In standard spellings. Raises InputError where it contradicts itself or the pack."""
    linker, entries = pack.linker, []
    meanings: dict[tuple[str, str], str] = {}

    def spelt(type_: str, text: str) -> str:
        return text and linker.read(type_, text).name

    for path, rows in files.items():
        for type_, name, aliases, parent, place, code in (row for row in rows if row[0] in pack.file.types):
            name, parent, owner = spelt(type_, name), spelt(type_, parent), linker.owner_type(type_, name)
            aliases = [alias for alias in dict.fromkeys(spelt(type_, alias) for alias in aliases) if alias != name]
            for spelling, meant in [(name, name), (parent, parent), *((alias, name) for alias in aliases)]:
                is_term = spelling and linker.vocabulary.exact(type_, normalise(spelling))
                if (first := meanings.setdefault((type_, spelling), spelling if is_term else meant)) != meant:
                    raise InputError(f"{path}: {spelling} cannot stand for {meant}, as it already stands for {first}.")
            is_classed = parent == name or linker.vocabulary.exact(type_, normalise(name))
            entries.append(
                Entry(type_, name, aliases, "" if is_classed else parent, spelt(owner, place) if owner else "", code)
            )
    register = Register(entries)
    try:
        TopologicalSorter({child: [(child[0], parent)] for child, parent in register.parents.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{', '.join(files)}: the class of {error.args[1][0][1]} leads back to it.") from error
    return register
