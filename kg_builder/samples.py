"""Every shipped pack's sample, built and asked one question."""

import shutil
from typing import Any

from kg_builder.domains import domain_of
from kg_builder.pack import Pack, shipped_packs
from kg_builder.workspace import Workspace


def demo(workspace: Workspace) -> dict[str, Any]:
    """The samples are copied into the workspace, so that the cited rows can be opened. Nothing is synced."""
    results = {}
    for pack in map(Pack, shipped_packs()):
        sample = workspace.folder / "samples" / pack.name
        shutil.copytree(pack.folder / "sample", sample, dirs_exist_ok=True, copy_function=shutil.copyfile)
        built = workspace.build(sample, pack.name, sync=False)
        verb, answer = domain_of(pack).demonstrate(workspace)
        results[pack.name] = {"build": built, "verb": verb, "answer": answer}
    return results
