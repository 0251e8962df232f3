"""The base of everything that a pack file can set."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
"""A label, edge type or property name, which is safe in Cypher and in a file name."""


class Settings(BaseModel):
    """A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
