"""Knowing our own exports and reports, so that building the folder they lie in does not count every fault again."""

import os
import re
from pathlib import Path

WORKBOOK_COMMENT = b"Written by kg-builder"
"""A zip file's comment is its last bytes. Excel drops it on saving, when the file becomes the user's."""
TABLE_FILE = re.compile(r"(nodes|edges)-\w+\.csv")
FIRST_BYTES = {".csv": (b"\xef\xbb\xbfid,", b"\xef\xbb\xbffrom,to,", b":ID,", b":START_ID,"), ".jsonl": (b'{"id":"kg',)}


def is_our_output(path: Path) -> bool:
    if not path.is_file() or not (path.suffix in (".xlsx", ".jsonl") or TABLE_FILE.fullmatch(path.name)):
        return False
    try:
        with path.open("rb") as file:
            if path.suffix in FIRST_BYTES:
                return file.read(16).startswith(FIRST_BYTES[path.suffix])
            file.seek(-len(WORKBOOK_COMMENT), os.SEEK_END)
            return file.read() == WORKBOOK_COMMENT
    except OSError:
        # The reader will say why.
        return False
