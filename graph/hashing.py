"""Ids and fingerprints."""

from hashlib import blake2b, file_digest
from pathlib import Path

import orjson


def digest(*parts: object) -> str:
    """96 bits of hash, as hex, of any JSON values."""
    return blake2b(orjson.dumps(parts), digest_size=12).hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
