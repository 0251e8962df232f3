"""Chinese operational text to a knowledge graph, with evidence on every fact."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graph.errors import KgError

if TYPE_CHECKING:
    from kg_builder.models import evaluate, extract, train
    from kg_builder.samples import demo
    from kg_builder.workspace import Workspace

__all__ = ["KgError", "Workspace", "demo", "evaluate", "extract", "train"]

_HOMES = {"Workspace": "workspace", "demo": "samples", "evaluate": "models", "extract": "models", "train": "models"}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `kg --help` stays quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
