"""Cells of any type as text. Nested cells are Arrow lists and structs, or Python objects from JSON."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from rahgnn.corpus.formats.decoding import UNDECODABLE, valid_utf8
from rahgnn.corpus.formats.literals import parse_literal
from rahgnn.corpus.headers import plain

# A spreadsheet keeps 15 digits, and a 32-bit float 7. Larger numbers are written so that they show as ruined ids.
EXACT_BELOW, EXACT_BELOW_32 = 1e15, 2**24
_TEXT_KEYS = ("answertext", "answer", "reviewtext", "text", "content", "body", "回答", "内容")


def text_of(value: Any) -> str | None:
    """One cell. Lists and mappings are spelt out, as an attribute's value would be."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if abs(value) >= EXACT_BELOW:
            return f"{value:E}"
        return None if value != value else repr(value).removesuffix(".0")
    if isinstance(value, bytes):
        return valid_utf8(value).decode()
    if isinstance(value, dict):
        return ", ".join(f"{key}: {text}" for key, item in value.items() if (text := text_of(item)))
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(text_of, value)))
    return str(value).lower() if isinstance(value, bool) else str(value)


def text_column(values: Sequence[Any]) -> pl.Series:
    texts = [value if type(value) is str else text_of(value) for value in values]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError:  # Half a surrogate pair, as an emoji cut in two leaves.
        whole = [text and text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore") for text in texts]
        return pl.Series(whole, dtype=pl.String)


def is_nested(cells: pl.Series) -> bool:
    return cells.dtype.is_nested() or cells.dtype == pl.Object


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        cell = pl.lit(cells)
        exact = cell.abs() < (EXACT_BELOW if cells.dtype == pl.Float64 else EXACT_BELOW_32)
        written = cell.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        ruined = written.str.replace(r"^(\d)(\d+)$", "${1}.${2}E+" + written.str.len_bytes().sub(1).cast(pl.String))
        return pl.select(pl.when(exact).then(written).otherwise(ruined)).to_series()
    if not is_nested(cells):
        try:
            return cells.cast(pl.String)
        except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
            pass  # Bytes that are not UTF-8, or a type such as a duration.
    return text_column(cells.to_list())


def unpacked(value: Any) -> Any:
    """A list or mapping that a flat file holds as its written form, such as `['yes', 'no']`; else the value itself."""
    if isinstance(value, str) and value[:1] + value[-1:] in ("[]", "{}") and UNDECODABLE not in value:
        parsed = parse_literal(value)
        return parsed if isinstance(parsed, list | dict) else value
    return value


def fields_of(record: dict[Any, Any]) -> dict[str, Any]:
    return {plain(str(key)): item for key, item in record.items()}


def texts_in(value: Any) -> Iterator[Any]:
    """The texts of a cell that holds several: strings, or records with a text field."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        fields = fields_of(value)
        yield from texts_in(next((fields[key] for key in _TEXT_KEYS if key in fields), text_of(value)))
    elif value is not None:
        yield value


def pairs_in(value: Any) -> Iterable[tuple[Any, Any]]:
    """The attributes of a cell that holds several: a mapping, or a list of pairs, of records or of `key: value`."""
    if isinstance(value, dict):
        fields = fields_of(value)
        if "value" in fields and (key := fields.get("key") or fields.get("name")):
            return [(key, fields["value"])]
        return value.items()
    if isinstance(value, list | tuple):
        items = (
            [(item[0], item[1])] if isinstance(item, list | tuple) and len(item) == 2 else pairs_in(item)
            for item in value
        )
        return [pair for pairs in items for pair in pairs]
    if isinstance(value, str):
        key, _, rest = value.replace("：", ":", 1).partition(":" if ":" in value or "：" in value else "\t")
        return [(key, rest)]
    return []
