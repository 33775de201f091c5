"""JSON records to frames, however the file holds them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from rahgnn.corpus.cells import text_column
from rahgnn.corpus.limits import FRAME_BYTES, FRAME_ROWS, MAX_COLUMNS
from rahgnn.corpus.listing import File
from rahgnn.corpus.tables import LINE
from rahgnn.corpus.tally import Log, Reason
from rahgnn.errors import UserError

# A line number, the size of the text, and what it parsed to or the Reason why it did not.
Parsed = tuple[int, int, Any]
_MOST_CELLS = 2_000_000


def rows_of(value: Any) -> list[Any]:
    """A record is one row. An object of equally long columns, which is how pandas writes JSON, is many."""
    if not isinstance(value, dict) or len(value) < 2 or not all(isinstance(v, dict | list) for v in value.values()):
        return [value]
    columns = [list(column.values()) if isinstance(column, dict) else column for column in value.values()]
    if len(set(map(len, columns))) > 1:
        return [value]
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def keys_of(records: Iterable[Any], file: File) -> tuple[str, ...]:
    keys = dict.fromkeys(chain.from_iterable(record for record in records if isinstance(record, dict)))
    if len(keys) > MAX_COLUMNS:
        raise UserError(f"{file} has more than the limit of {MAX_COLUMNS:,} different keys. Leave some out.")
    return tuple(key for key in keys if isinstance(key, str) and key.isprintable())


def frames_of(
    parsed: Iterable[Parsed], file: File, known: Sequence[str], headers: Sequence[str], log: Log
) -> Iterator[pl.DataFrame]:
    """Frames of `headers`, and of any key that is not among those `known` from the head of the file."""
    for lines, records in _batches(parsed, log):
        keys = [*headers, *(key for key in keys_of(records, file) if key not in known)]
        step = max(1, _MOST_CELLS // max(1, len(keys)))
        for start in range(0, len(records), step):
            part = records[start : start + step]
            columns = (_column([record.get(key) for record in part]).alias(key) for key in keys)
            yield pl.DataFrame([pl.Series(LINE, lines[start : start + step], pl.Int64), *columns])


def _rows(parsed: Iterable[Parsed]) -> Iterator[Parsed]:
    for line, size, value in parsed:
        rows = rows_of(value)
        yield from ((line, size // len(rows), row) for row in rows)


def _batches(parsed: Iterable[Parsed], log: Log) -> Iterator[tuple[list[int], list[dict[str, Any]]]]:
    lines: list[int] = []
    records: list[dict[str, Any]] = []
    held = 0
    for line, size, value in _rows(parsed):
        if not isinstance(value, dict):
            log.skip(value if isinstance(value, Reason) else Reason.NOT_A_RECORD, 1, [line])
        elif value:
            lines.append(line)
            records.append(value)
            held += size
            if held >= FRAME_BYTES // 4 or len(records) == FRAME_ROWS:
                yield lines, records
                lines, records, held = [], [], 0
    if records:
        yield lines, records


def _column(values: list[Any]) -> pl.Series:
    if {list, dict, tuple}.isdisjoint(map(type, values)):
        return text_column(values)
    return pl.Series(values, dtype=pl.Object)
