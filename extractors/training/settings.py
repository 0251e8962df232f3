"""The settings of the one network, and the named presets. Importing this needs no torch."""

from pydantic import BaseModel, ConfigDict, Field

from graph.errors import KgError


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder: str | None = Field(None, description="A Hugging Face name or folder; None for plain character embeddings")
    width: int = Field(192, description="Of the character embeddings")
    dilations: tuple[int, ...] = Field((), description="One residual width-3 convolution for each")
    lstm_layers: int = 1
    hidden: int = Field(128, description="Of each LSTM direction")
    parallel_cnn: bool = False
    attention_heads: int = 0
    crf: bool = True
    dropout: float = 0.1


class Recipe(BaseModel):
    """How a teacher is trained and distilled."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    teacher: Architecture
    epochs: int = Field(3, ge=1)
    learning_rate: float = Field(5e-5, gt=0)
    head_rate: float = Field(1e-3, gt=0)
    crf_rate: float = Field(1e-2, gt=0)
    batch_characters: int = 1024

    compact: Architecture = Architecture(dilations=(1, 2, 1), crf=False, dropout=0.15)
    augment: int = Field(3, ge=0, description="Rewritten copies of all the text that the teacher labels")
    rounds: int = Field(12, ge=1, description="Passes of the compact model over the teacher's labels")
    compact_rate: float = Field(3e-3, gt=0)
    compact_batch_characters: int = 3072

    seed: int = 0

    def teacher_settings(self) -> dict[str, object]:
        return self.model_dump(exclude={"compact", "augment", "rounds", "compact_rate", "compact_batch_characters"})


PRESETS = {
    "rbcmc": Recipe(teacher=Architecture(encoder="hfl/chinese-roberta-wwm-ext", parallel_cnn=True, attention_heads=8)),
}
DEFAULT = Recipe(teacher=Architecture(encoder="google-bert/bert-base-chinese"))


def choose_recipe(preset: str | None, encoder: str | None, **overrides: object) -> Recipe:
    if preset is not None and preset not in PRESETS:
        raise KgError(f"There is no preset {preset!r}. Presets: {', '.join(PRESETS)}.")
    settings = (PRESETS[preset] if preset else DEFAULT).model_dump()
    if encoder:
        settings["teacher"]["encoder"] = encoder
    return Recipe.model_validate(settings | {name: value for name, value in overrides.items() if value is not None})
