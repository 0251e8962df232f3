"""A pack: a folder of data that describes one domain."""

import tomllib
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from extractors.cases import builder
from extractors.cases.rules import CaseRules
from extractors.fields import Column, Splitter
from graph.errors import KgError
from graph.files import read_text
from graph.hashing import digest
from graph.settings import Identifier, Settings
from kg_builder.readers.headers import HeaderMatcher
from linkers.lexical import LexicalLinker, NameRules

SHIPPED = Path(__file__).with_name("packs")
READER_VERSION = 1
PLAIN_COLUMNS = {"text": Column(kind="text", headers=[]), "other": Column(kind="other", headers=["ignore"])}
"""For tagging with a model and no pack."""


class EntityType(Settings):
    zh: str
    en: str
    role: Identifier
    names: NameRules = NameRules()


class PackFile(Settings):
    name: str
    title: str
    domain: Literal["faults"]
    demo_question: str
    blanks: list[str] = []
    types: dict[Identifier, EntityType]
    columns: dict[Identifier, Column]
    cases: CaseRules

    @model_validator(mode="after")
    def _names_known_types(self) -> Self:
        cases = self.cases
        used = {cases.site, cases.symptom, cases.cause, cases.action, cases.place, cases.subject}
        used |= {column.type for column in self.columns.values() if column.kind == "entity"}
        if unknown := used - self.types.keys():
            raise ValueError(f"these are used but not listed under [types]: {', '.join(sorted(unknown))}")
        if "text" not in self.columns:
            raise ValueError("[columns.text] is required")
        return self


class Pack:
    def __init__(self, reference: str | Path) -> None:
        """A shipped pack's name, or a pack folder."""
        self.is_shipped = str(reference) in shipped_packs()
        self.folder = SHIPPED / reference if self.is_shipped else Path(reference).resolve()
        path = self.folder / "pack.toml"
        if not path.is_file():
            raise KgError(
                f"There is no pack {str(reference)!r}. Give a pack folder, or one of: {', '.join(shipped_packs())}."
            )
        try:
            self.file = PackFile.model_validate(tomllib.loads(read_text(path)))
        except tomllib.TOMLDecodeError as error:
            raise KgError(f"{path}: {error}") from error
        except ValidationError as error:
            lines = (f"  {'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
            raise KgError("\n".join([f"{path} has these problems:", *lines])) from error
        self.name = self.file.name
        self.model = self.folder / "model"
        self.roles = {name: type_.role for name, type_ in self.file.types.items()}

    @cached_property
    def headers(self) -> HeaderMatcher:
        return HeaderMatcher(self.file.columns, self.file.blanks, self.file.cases.lead_roles)

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.file.columns)

    @cached_property
    def linker(self) -> LexicalLinker:
        rules = {name: type_.names for name, type_ in self.file.types.items()}
        return LexicalLinker(self.name, rules, self.folder / "vocabulary.csv")

    @cached_property
    def case_builder(self) -> builder.CaseBuilder:
        file = self.file
        return builder.CaseBuilder(file.cases, file.columns, self.roles, set(file.blanks), self.linker.read)

    @cached_property
    def column_fingerprint(self) -> str:
        """Of all that decides how a file becomes records, and a record passages."""
        columns = self.file.model_dump(mode="json", include={"columns"})
        return digest(READER_VERSION, columns, self.file.blanks, self.file.cases.lead_roles)

    @cached_property
    def case_fingerprint(self) -> str:
        rules = self.file.model_dump(mode="json", include={"cases", "columns", "blanks"})
        return digest(builder.VERSION, rules, self.roles, self.linker.fingerprint)

    @property
    def case_properties(self) -> list[str]:
        own = [role for role, column in self.file.columns.items() if column.kind in ("property", "duration")]
        return ["date", "time", "occurrences", *own]


def shipped_packs() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/pack.toml"))
