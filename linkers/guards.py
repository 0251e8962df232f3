"""Names that look alike and mean different things."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"\d+")


def conflict(name: str, other: str, opposites: Sequence[Sequence[re.Pattern[str]]]) -> bool:
    """Whether two normalised names give different numbers, or different words from one group of opposites."""
    numbers, other_numbers = set(NUMBER.findall(name)), set(NUMBER.findall(other))
    if other_numbers and not numbers <= other_numbers:
        return True
    for group in opposites:
        words, other_words = ({word for word in group if word.search(text)} for text in (name, other))
        if words and other_words and words != other_words:
            return True
    return False


def rules_out(sentence: str, name: str, opposites: Sequence[Sequence[re.Pattern[str]]]) -> bool:
    """Whether a sentence uses only the opposites of a word in the name."""
    for group in opposites:
        said, named = ({word for word in group if word.search(text)} for text in (sentence, name))
        if said and named and said.isdisjoint(named):
            return True
    return False
