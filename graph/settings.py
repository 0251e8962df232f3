"""The base of everything that a pack file can set."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Identifier = Annotated[str, StringConstraints(pattern=r"^\p{L}[\p{L}\p{N}_]*$")]
"""A label, edge type or property name, in any script, which is safe in Cypher and in a file name."""


class Settings(BaseModel):
    """A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
