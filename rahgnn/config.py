"""One typed config: `rahgnn.toml`, under the environment, under flags."""

import os
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from rahgnn.errors import UserError
from rahgnn.presets import BACKBONE, PRECISION, PRESETS, RERANKER, STEP_EXAMPLES

FILE = Path("rahgnn.toml")
TABLES = ("questions", "reviews", "attributes", "products")


class Config(BaseModel):
    """Each key is the flag of the same name. docs/commands.md describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    corpus: str | None = None
    store: str | None = None
    questions: str | None = None
    reviews: str | None = None
    attributes: str | None = None
    products: str | None = None
    column: dict[str, str] = {}
    no_answer: list[str] = []
    dictionary: str | None = None
    stop_words: str | None = None
    model: str = "rahgnn"
    backbone: str = BACKBONE
    reranker: str = RERANKER
    precision: float = Field(PRECISION, gt=0, lt=1)
    workers: int | None = Field(None, ge=1, le=STEP_EXAMPLES)
    seed: int = Field(0, ge=0, lt=2**63)
    max_steps: int | None = Field(None, ge=1)

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in PRESETS:
            raise ValueError(f"{name} is not one of {', '.join(PRESETS)}")
        return name

    @property
    def tables(self) -> dict[Any, str]:
        return {table: path for table in TABLES if (path := getattr(self, table))}

    @property
    def names_corpus(self) -> bool:
        return bool(self.corpus or self.tables)

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """A flag that is None was not given."""
        flags = {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in flags.items()}
        try:
            settings = tomllib.loads(FILE.read_text("utf-8-sig")) if FILE.exists() else {}
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise UserError(f"{FILE} is not TOML in UTF-8: {error}.") from None
        environment = {key: os.environ.get(f"RAHGNN_{key.upper()}") or None for key in ("corpus", "store")}
        for layer in (environment, flags):
            if layer.get("corpus"):  # tonight's corpus must not be mixed with tables that a lower layer named
                settings = {key: value for key, value in settings.items() if key not in TABLES}
            for key, value in layer.items():
                if value == "":
                    raise UserError(f"--{key.replace('_', '-')} is empty. Is a variable in the command unset?")
                if value is not None:
                    earlier = settings.get(key)
                    settings[key] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
        try:
            return cls(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            key = str(first["loc"][0])
            if first["type"] == "extra_forbidden":
                where = "rahgnn" if key in flags else str(FILE)
                raise UserError(f"{where} has no key {key}. The keys are {', '.join(cls.model_fields)}.") from None
            where = f"--{key.replace('_', '-')}" if flags.get(key) is not None else f"{key} in {FILE}"
            raise UserError(f"{where}: {first['msg'].removeprefix('Value error, ')}.") from None
