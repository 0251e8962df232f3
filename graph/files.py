"""Finding input files and reading them as text."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from graph.errors import InputError, KgError

ONE_JSON_VALUE = re.compile(r"\s*(?:\[\s*(?:[{\]]|$)|\{[^\r\n]*(?<=[{\[,])[ \t]*[\r\n]+\s*[^{\s])")


def find_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and those below the folders named, hidden ones aside."""
    for path in paths:
        if path.is_dir():
            for found in sorted(path.rglob("*")):
                if not found.is_dir() and not any(part.startswith(".") for part in found.relative_to(path).parts):
                    yield found
        elif path.exists():
            yield path
        else:
            raise KgError(f"{path} does not exist.")


def read_text(path: Path) -> str:
    return as_text(path.read_bytes())


def as_text(content: bytes) -> str:
    # The smallest sample and no threshold: the library would otherwise reject a log for its ⅠG, ① or √ as garbled.
    encodings = ["utf_8", "gb18030", "utf_16"]
    match = from_bytes(content, cp_isolation=encodings, steps=1, chunk_size=1, threshold=math.inf).best()
    if match is None:
        raise InputError("not UTF-8, GB18030 or UTF-16 text, or cut short; save it again as UTF-8")
    return str(match).removeprefix("\ufeff")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines as an editor counts them: `str.splitlines` also breaks at characters that are data."""
    return enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)


def is_one_json_value(text: str) -> bool:
    """A list, or an object spread over lines, rather than JSON Lines."""
    return bool(ONE_JSON_VALUE.match(text))
