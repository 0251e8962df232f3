"""A name as the linker compares it."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from graph.folding import INVISIBLE, fold, normalise
from linkers.guards import CHINESE, guard_key

LONGEST_NAME = 500
LONGEST_MERGED = 100
"""A longer name is a passage, and merges only by its spelling or by a decision."""
PUNCTUATION = re.compile(r"[\"'“”‘’,;:、。!?()\[\]【】《》「」_]|(?<!\d)\.|\.(?!\d)")
BETWEEN_NUMBERS = re.compile(r"(?<=[\dA-Z一二三四五六七八九十])[,;:、_()]+(?=[\dA-Z一二三四五六七八九十])")
PLURAL = re.compile(r"(?:(?=.*[aeiouy].)[a-z]{4,}|[^\Waeiou\d][aeiou][a-z])(?<![sui])s")
"""Not ETCS or HTTPS, whose case a spelling has lost."""
WORD = re.compile(r"(?:(?<!\w)[+-](?=\d))?(?:\d+\.(?=\d))?[^\W_]+[+#%]*|!=|[<>=≤≥≠→]+")
LETTERS = re.compile(r"(?<![A-Z\d])[A-Z]{2,}(?![A-Z\d])")
STUTTER = re.compile(r"([\u4e00-\u9fff]{2,12})\1")
"""As when UPS电源 is spelt out."""
ARTICLES = {"the", "an", "of"}


class Item(NamedTuple):
    """An entry of a list."""

    name: str
    description: str = ""
    neighbours: tuple[str, ...] = ()
    """Other left names that it works with, whose links hint at its own."""


class Wording(NamedTuple):
    text: str
    """What the network reads."""
    key: str
    """Names with different keys never merge by themselves."""
    letters: frozenset[str] = frozenset()
    """The abbreviations that it was written with."""


def is_in_words(name: str) -> bool:
    return CHINESE.search(name) is None


def words_of(name: str) -> list[str]:
    return WORD.findall(INVISIBLE.sub(" ", unicodedata.normalize("NFKC", name)).lower())


def singular(word: str) -> str:
    if not PLURAL.fullmatch(word):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def wording(name: str, abbreviations: Mapping[str, str], *, reads_words: bool) -> Wording:
    """A model that never learned to read words is given them without plurals, which it could not see past."""
    normal = normalise(name)
    if is_in_words(normal) and normal not in abbreviations:
        words = words_of(name)
        text = " ".join(words if reads_words else [singular(word) for word in words if word not in ARTICLES])
        return Wording(text or normal or name, guard_key(fold(text)))
    bare = PUNCTUATION.sub("", BETWEEN_NUMBERS.sub("/", normal))
    text = LETTERS.sub(lambda match: abbreviations.get(match[0], match[0]), bare)
    text = text if text == bare else STUTTER.sub(r"\1", text)
    return Wording(text, guard_key(text), frozenset(LETTERS.findall(bare)))
