"""One spelling for text that differs only in width, case or script."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

INVISIBLE = re.compile(r"[\s\x00-\x1f\u00ad\u200b-\u200f\u2060\ufeff]+")


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        # Circled numbers stay: they mark list items, which plain digits do not.
        plain = character if "①" <= character <= "⑳" else unicodedata.normalize("NFKC", character).upper()
        if len(plain) == 1 and plain.isalpha() and not plain.isascii():
            plain = _simplifier().convert(plain)
        self[code] = folded = plain if len(plain) == 1 else character
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Half-width, upper-case and simplified, character for character, so that offsets carry over."""
    return text.upper() if text.isascii() else text.translate(_FOLDING)


def normalise(text: str) -> str:
    """Folded and without spaces, for comparing whole names. Lengths change: `℃` becomes `°C`."""
    return INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_FOLDING)


def in_digits(numerals: re.Match[str]) -> str:
    """Matched Chinese numerals as digits, or as they are if they make no number."""
    import cn2an

    try:
        return str(cn2an.cn2an(numerals[0].replace("〇", "零").replace("○", "零"), "normal"))
    except ValueError:
        return numerals[0]
