"""A saved model: a self-contained folder with no pickle."""

from pathlib import Path
from typing import Any, Literal, Self

import orjson
from pydantic import BaseModel, Field, ValidationError

from graph.errors import KgError
from graph.hashing import digest, digest_file

FORMAT = 2
MANIFEST = "model.json"
ALPHABET = "alphabet.json"
WEIGHTS = {"compact": "network.onnx", "teacher": "network.safetensors"}
PAIR_WEIGHTS = "relations.onnx"
CHECKPOINTS = "checkpoints"


class Card(BaseModel):
    """Where a model came from."""

    command: str = ""
    encoder: str = ""
    data: dict[str, Any] = {}
    scores: dict[str, Any] = {}


class Manifest(BaseModel):
    format: int = FORMAT
    task: Literal["ner"] = "ner"
    kind: Literal["compact", "teacher"]
    labels: list[str]
    roles: list[str]
    architecture: dict[str, Any]
    temperature: float = 1.0
    least_score: float = Field(0.0, description="Of a mention")
    layers: int = Field(1, description="How many mentions can cover one character")
    label_depth: int | None = Field(None, description="Labels such as A/B/C were cut to this many parts")
    relations: list[str] = []
    reach: int = Field(0, description="How many places apart two related mentions can be")
    threshold: float = Field(0.3, description="The least score of a relation")
    card: Card = Card()

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            content = orjson.loads((folder / MANIFEST).read_bytes())
            if content["format"] > FORMAT:
                raise KgError(
                    f"{folder} is a format {content['format']} model; this release reads {FORMAT}. Upgrade it."
                )
            manifest = cls.model_validate(content)
        except (OSError, orjson.JSONDecodeError, ValidationError, KeyError, TypeError) as error:
            raise KgError(f"{folder} is not a model folder: its {MANIFEST} is missing or damaged.") from error
        for name in manifest.files:
            if not (folder / name).is_file():
                raise KgError(f"The model in {folder} lacks {name}. Copy the whole folder.")
        return manifest

    @property
    def files(self) -> list[str]:
        return [ALPHABET, WEIGHTS[self.kind], *([PAIR_WEIGHTS] if self.relations and self.kind == "compact" else [])]

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def fingerprint(folder: Path) -> str:
    """Changes with anything that changes the model's output, and not with its card or its place."""
    manifest = Manifest.read(folder)
    files = [digest_file(folder / name) for name in manifest.files]
    return digest(manifest.model_dump(exclude={"card"}, exclude_unset=True), files)
