"""Pairs as read, checked and split into what trains a linker and what calibrates it."""

import random
from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from extractors.model_folder import Card
from graph.errors import KgError
from graph.folding import normalise
from linkers.model_folder import Known, LinkManifest
from linkers.pairs import LEAST_LINKS, Links, Pair, default_share, held_out, things
from linkers.training.settings import LinkRecipe
from linkers.wording import LETTERS, PUNCTUATION, is_in_words, wording

LONGEST_ABBREVIATION = 8
LEAST_REHEARSED = 3000


class LinkCorpus(NamedTuple):
    links: Links
    """Every pair has a split: `train`, `dev`, `test`, or `repeated` where training would give a held-out one away.

    The starting model's are `earlier` and `earlier-dev`.
    """
    manifest: LinkManifest

    def text(self, name: str) -> str:
        return name and wording(name, self.manifest.abbreviations, reads_words=self.manifest.reads_words).text

    def to_learn(self, seed: int | None) -> Links:
        """As the network reads them. Of what the starting model knew, a seed draws about as much as there is new."""
        own, earlier = self.links.part("train").pairs, self.links.part("earlier").pairs
        names = sorted({pair.right for pair in earlier})
        share = 1.0 if seed is None else min(1.0, max(len(own), LEAST_REHEARSED) / (len(earlier) or 1))
        chosen = set(random.Random(seed).sample(names, round(share * len(names))))
        pairs = [*own, *(pair for pair in earlier if pair.right in chosen)]
        read = [pair._replace(left=self.text(pair.left), right=self.text(pair.right)) for pair in pairs]
        return Links(read, dict.fromkeys(map(self.text, self.links.terms), ""), self.links.purpose)

    def known(self, *splits: str) -> Known:
        if self.manifest.is_cosine:
            return Known(terms=self.links.views() if self.links.purpose != "merging" else {})
        pairs = self.links.part(*splits).pairs
        if self.links.purpose != "merging":
            links = sorted({(pair.left, pair.right) for pair in pairs if pair.is_link and pair.right})
            return Known(links=links, terms=self.links.views())
        own = (pair for pair in pairs if not pair.is_link and not pair.split.startswith("earlier"))
        denied = {tuple(sorted(map(self.text, pair[:2]))) for pair in own}
        # Two lists that share two wordings tell of one thing. One shared wording may have two meanings.
        ties: nx.Graph[tuple[str, str]] = nx.Graph()
        for wordings in things(pairs).values():
            nx.add_path(ties, combinations(sorted(set(map(self.text, wordings))), 2))
        groups = sorted(sorted({text for tie in tied for text in tie}) for tied in nx.connected_components(ties))
        return Known(aliases=[group for group in groups if denied.isdisjoint(combinations(group, 2))])


def prepare(links: Links, recipe: LinkRecipe, command: str) -> LinkCorpus:
    has_earlier = any(pair.split == "earlier" for pair in links.pairs)
    count = sum(pair.is_link and bool(pair.right) for pair in links.part("", "train").pairs)
    if count < LEAST_LINKS and not (has_earlier and links.part("", "train").pairs):
        raise KgError(f"Training needs {LEAST_LINKS} or more pairs that match, and there are {count}.")
    if recipe.test_share and not links.part("test").pairs:
        links = _with_split(links, recipe.test_share, "test", recipe.seed)
    if not links.part("dev").pairs and (count >= 5 * LEAST_LINKS or not has_earlier):
        links = _with_split(links, recipe.dev_share or default_share(links.part("", "train")), "dev", recipe.seed)
    asked = {key for pair in links.part("dev", "test").pairs for key in _keys(pair, links)}
    pairs = [pair._replace(split=pair.split or "train") for pair in links.pairs]
    links = links._replace(
        pairs=[
            p if p.split != "train" or asked.isdisjoint(_keys(p, links)) else p._replace(split="repeated")
            for p in pairs
        ]
    )
    if not any(pair.is_link and pair.right for pair in links.part("train", "earlier").pairs):
        raise KgError("Every pair is in the dev part too. Give --dev other pairs, or leave it out.")

    learned = links.part("train", "earlier").pairs
    reads_words = 2 * sum(is_in_words(pair.left) for pair in learned) > len(learned)
    sizes = {
        f"{split.replace('-', '_')}_pairs": len(links.part(split).pairs)
        for split in ("train", "dev", "test", "earlier")
    }
    manifest = LinkManifest(
        kind="teacher",
        architecture={},
        head=recipe.head,
        purpose=links.purpose,
        reads_words=reads_words,
        abbreviations=_abbreviations(learned) if links.purpose == "merging" and not reads_words else {},
        is_cosine=recipe.negatives == "random",
        card=Card(command=command, data=sizes | {"terms": len(links.terms)}),
    )
    return LinkCorpus(links, manifest)


def _with_split(links: Links, share: float, split: str, seed: int) -> Links:
    own = [p._replace(split="") if p.split == "train" else p for p in links.part("", "train", "test").pairs]
    marked = held_out(links._replace(pairs=own), share, split, seed).pairs
    return links._replace(pairs=marked + links.part("dev", "earlier", "earlier-dev").pairs)


def _keys(pair: Pair, links: Links) -> list[object]:
    """What a training pair must not share with a held-out one."""
    return [frozenset(map(normalise, pair[:2]))] if links.purpose == "merging" else [(normalise(pair.left), pair.label)]


def _abbreviations(pairs: list[Pair]) -> dict[str, str]:
    """Those that stand for one thing only."""
    meanings = defaultdict(list)
    for wordings in things(pairs).values():
        names = [PUNCTUATION.sub("", normalise(name)) for name in wordings]
        if full := next((name for name in names if not any(c.isascii() for c in name)), None):
            for name in wordings:
                if LETTERS.fullmatch(name) and len(name) <= LONGEST_ABBREVIATION:
                    meanings[name].append((full, set(names) - {name}))
    agreed = {short: found for short, found in meanings.items() if all(found[0][1] & names for _, names in found)}
    return {short: found[0][0] for short, found in sorted(agreed.items())}
