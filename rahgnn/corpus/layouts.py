"""How a file's own columns become a table's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from rahgnn.corpus.cells import as_text, fields_of, is_nested, pairs_in, text_column, text_of, texts_in, unpacked
from rahgnn.corpus.cleaning import NULL_WORDS
from rahgnn.corpus.headers import plain
from rahgnn.corpus.tables import LINE

_HOLDS_PAIRS = ("attributes", "attrs", "specs", "specifications", "properties", "details", "属性", "参数", "规格参数")


@dataclass(frozen=True)
class Layout(ABC):
    """`columns` pairs a name of the layout's own with each header that it reads."""

    columns: tuple[tuple[str, str], ...]

    @abstractmethod
    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        """From LINE and cells under the layout's names, to LINE and the table's columns, as text."""

    @property
    def label(self) -> str:
        return ""


@dataclass(frozen=True)
class Plain(Layout):
    """A column for each column. A cell may list several answers, questions or reviews, or a path of categories."""

    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        if "category" in cells.columns and is_nested(cells["category"]):
            tops = [next(texts_in(path), None) for path in cells["category"].to_list()]
            cells = cells.with_columns(category=text_column(tops))
        if "text" in cells.columns and is_nested(cells["text"]):
            others = texts_of(cells, [name for name, _ in self.columns if name != "text"])
            return spread(others, ["text"], map(reviews_in, cells["text"].to_list()))
        if "question" in cells.columns and "answer" not in cells.columns and is_nested(cells["question"]):
            others = texts_of(cells, [name for name, _ in self.columns if name != "question"])
            return spread(others, ["question", "answer"], map(_questions_in, cells["question"].to_list()))
        flat = texts_of(cells, [name for name, _ in self.columns if name != "answer"])
        return flat if "answer" not in cells.columns else with_answers(flat, cells["answer"])


@dataclass(frozen=True)
class Wide(Layout):
    """Attributes with one column each, or several in a nested cell. Every column but product_id is named `:KEY`."""

    @property
    def label(self) -> str:
        return "one column per attribute"

    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        products = texts_of(cells, ["product_id"])
        keys = [name for name, _ in self.columns if name != "product_id"]
        nested = [key for key in keys if is_nested(cells[key]) or plain(key) in _HOLDS_PAIRS]
        flat = texts_of(cells, ["product_id", *(key for key in keys if key not in nested)])
        long = flat.unpivot(index=[LINE, "product_id"], variable_name="key", value_name="value")
        parts = [long.with_columns(pl.col("key").str.slice(1), pl.col("value").cast(pl.String))]
        for key in nested:
            pairs = (_attributes_in(key[1:], cell) for cell in cells[key].to_list())
            parts.append(spread(products, ["key", "value"], pairs))
        filled = ~pl.col("value").str.strip_chars().is_in(NULL_WORDS)
        return pl.concat(parts).filter(filled).sort(LINE, maintain_order=True)


def _attributes_in(key: str, cell: Any) -> Iterable[tuple[Any, Any]]:
    if plain(key) in _HOLDS_PAIRS and isinstance(pairs := unpacked(cell), dict | list | tuple):
        return pairs_in(pairs)
    return [(key, text_of(cell))]


def texts_of(cells: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([cells[LINE], *(as_text(cells[name]).alias(name) for name in names)])


def spread(rows: pl.DataFrame, names: Sequence[str], items: Iterable[Iterable[Sequence[Any]]]) -> pl.DataFrame:
    """Each row once for each of its items, whose fields become the columns `names`."""
    found = [(row, *item) for row, own in enumerate(items) for item in own]
    positions, *fields = list(zip(*found, strict=True)) or [()] * (1 + len(names))
    repeated = rows[pl.Series(positions, dtype=pl.UInt32)]
    return repeated.with_columns(text_column(field).alias(name) for name, field in zip(names, fields, strict=True))


def with_answers(questions: pl.DataFrame, answers: pl.Series) -> pl.DataFrame:
    """One row per answer, and one for a question that has none."""
    if answers.dtype == pl.List(pl.String):
        return questions.with_columns(answer=answers).explode("answer", empty_as_null=True, keep_nulls=True)
    if not is_nested(answers):
        answers = as_text(answers)
        if not answers.str.contains(r"""^\[\s*(['"{]|\]$)""").any():
            return questions.with_columns(answer=answers)
    return spread(questions, ["answer"], map(_answers_in, answers.to_list()))


def reviews_in(cell: Any) -> list[tuple[Any]]:
    return [(text,) for text in texts_in(unpacked(cell))]


def _questions_in(cell: Any) -> Iterator[tuple[Any, Any]]:
    for asked in cell if isinstance(cell, list) else [cell]:
        fields = fields_of(asked) if isinstance(asked, dict) else {"question": asked}
        question = fields.get("questiontext") or fields.get("question") or fields.get("text")
        yield from ((question, answer) for (answer,) in _answers_in(fields.get("answers") or fields.get("answer")))


def _answers_in(cell: Any) -> list[tuple[Any]]:
    parsed = unpacked(cell)
    # A written `[1]` is what someone answered, not a list of answers.
    listed = parsed is cell or (isinstance(parsed, list) and all(isinstance(x, str | dict | None) for x in parsed))
    return [(text,) for text in texts_in(parsed if listed else cell)] or [(None,)]
