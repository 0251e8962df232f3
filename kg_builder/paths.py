"""Paths as callers give them, and as a workspace stores them."""

import os
from collections.abc import Iterable
from pathlib import Path

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def stored_path(path: Path, workspace: Path) -> str:
    """Relative to the workspace, so that both can move together."""
    try:
        name = Path(os.path.relpath(path.resolve(), workspace.resolve()))
    except ValueError:
        # Windows has no relative path from one drive to another.
        name = path.resolve()
    return printable(name)


def locate(stored: str, workspace: Path) -> Path:
    return Path(os.path.normpath(workspace.resolve() / stored))


def printable(path: Path) -> str:
    """A name in another encoding, as from a zip made on Windows, has its odd bytes spelt out."""
    return os.fsencode(path.as_posix()).decode("utf-8", "backslashreplace")
