"""How long work reports itself, without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with a task's name and the fraction of it that is done."""


def silent(task: str, fraction: float) -> None:
    """Report nothing."""
