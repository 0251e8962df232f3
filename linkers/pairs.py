"""What a linker learns from, and how a part of it is held out."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx

from graph.errors import KgError
from graph.folding import normalise
from linkers.model_folder import Purpose

LEAST_LINKS = 20
MOST_HELD_OUT = 1500


class Pair(NamedTuple):
    left: str
    right: str
    """Empty where the left name has no match."""
    is_link: bool = True
    label: str = ""
    """A type of name; or, for mapping, the right name's view."""
    split: str = ""


class Links(NamedTuple):
    pairs: list[Pair]
    terms: dict[str, str]
    """More right names, with their descriptions."""
    purpose: Purpose

    def view(self, pair: Pair) -> str:
        return pair.label if self.purpose == "mapping" else ""

    def views(self) -> dict[str, dict[str, str]]:
        """The right names that compete with each other."""
        views: dict[str, dict[str, str]] = defaultdict(dict)
        for pair in self.pairs:
            views[self.view(pair)].setdefault(pair.right, "")
        listed = {normalise(name) for name in self.terms}
        for names in views.values():
            names.pop("", None)
            if len(views) == 1 or not listed.isdisjoint(map(normalise, names)):
                for name in [name for name in names if normalise(name) in listed]:
                    del names[name]
                names |= self.terms
        return dict(views)

    def truth(self) -> dict[str, dict[str, set[str]]]:
        """By view, the right names of each left one."""
        found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for pair in self.pairs:
            if pair.is_link:
                found[self.view(pair)][pair.left] |= {pair.right} - {""}
        return found

    def part(self, *splits: str) -> "Links":
        return self._replace(pairs=[pair for pair in self.pairs if pair.split in splits])


def held_out(links: Links, share: float, split: str, seed: int) -> Links:
    """Marks about that share of the pairs that have no split yet. All that is said of one name stays together."""
    free = [pair for pair in links.pairs if not pair.split]
    ties: nx.Graph[str] = nx.Graph()
    ties.add_nodes_from(normalise(pair.left) for pair in free)
    if links.purpose == "merging":
        ties.add_edges_from((normalise(pair.left), normalise(pair.right)) for pair in free if pair.right)
    sizes: dict[str, int] = defaultdict(int)
    for pair in free:
        sizes[normalise(pair.left)] += 1
    groups = sorted(map(sorted, nx.connected_components(ties)))
    random.Random(f"{seed} {split}").shuffle(groups)
    room, chosen = round(share * len(links.pairs)), set()
    for group in groups:
        if (size := sum(sizes[name] for name in group)) <= room:
            room -= size
            chosen.update(group)
    if not chosen:
        raise KgError("These pairs are all tied to each other, so none can be held out. Name others with --dev.")
    marked = [p._replace(split=split) if not p.split and normalise(p.left) in chosen else p for p in links.pairs]
    return links._replace(pairs=marked)


def default_share(links: Links) -> float:
    return min(0.2, MOST_HELD_OUT / len(links.pairs))


def with_random_negatives(links: Links, everything: Links, chance: random.Random) -> list[Pair]:
    """The published protocol: each link, and for each a right name drawn from those that its left name lacks."""
    views, truth = {view: list(names) for view, names in everything.views().items()}, everything.truth()
    pairs = []
    for pair in (pair for pair in links.pairs if pair.is_link and pair.right):
        pairs.append(pair)
        linked = {normalise(name) for name in (pair.left, *truth[links.view(pair)][pair.left])}
        drawn = (chance.choice(views[links.view(pair)]) for _ in range(20))
        if other := next((name for name in drawn if normalise(name) not in linked), None):
            pairs.append(pair._replace(right=other, is_link=False))
    return pairs


def things(pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """Each right name's wordings, its own first."""
    found: dict[str, dict[str, None]] = {}
    for pair in pairs:
        if pair.is_link and pair.right:
            found.setdefault(pair.right, {pair.right: None})[pair.left] = None
    return {name: list(wordings) for name, wordings in found.items()}
