"""A saved linker."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from extractors.model_folder import Saved
from graph.errors import KgError

KNOWN = "known.json"

Purpose = Literal["merging", "normalising", "mapping"]
"""Names that mean the same; mentions and their standard terms; or elements that only belong together."""
Weights = dict[str, float]
"""Of a logistic score, by feature. The key `bias` has no feature."""


class LinkManifest(Saved):
    task: Literal["link"] = "link"
    architecture: dict[str, Any]
    head: str
    purpose: Purpose
    reads_words: bool = Field(description="Whether it was trained on names in words, as English ones are")
    abbreviations: dict[str, str] = {}
    is_cosine: bool = Field(False, description="A score is the cosine alone, as in the published method")
    nearness: float = Field(0.5, description="The least cosine at which a pair may merge")
    judging: Weights = {}
    sure: float = Field(0.5, description="The least score of a pair that is one thing")
    doubtful: float = Field(0.5, description="The least score of a pair that waits for review")
    relating: Weights = {}
    ranking: Weights = {}
    least: float = Field(0.5, description="Below this, the best term is no match")
    several: float = Field(2.0, description="The least score of a further term")
    part: float = Field(2.0, description="The least score of a term for one part of a name such as A+B")

    @property
    def files(self) -> list[str]:
        return [*super().files, KNOWN]


class Known(BaseModel):
    """What it was trained on."""

    aliases: list[list[str]] = Field([], description="The wordings of each thing, as the network reads them")
    edits: Weights = Field({}, description="For each of `linkers.edits.Clues`, how much it speaks for a merge")
    links: list[tuple[str, str]] = Field([], description="Each a left name and a right one")
    terms: dict[str, dict[str, str]] = Field({}, description="By view, the right names with their descriptions")

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / KNOWN).read_bytes())
        except ValidationError as error:
            raise KgError(f"{folder / KNOWN} is damaged. Copy the model again.") from error

    def write(self, folder: Path) -> None:
        (folder / KNOWN).write_text(self.model_dump_json(), encoding="utf-8")
