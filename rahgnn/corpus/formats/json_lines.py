"""One record a line: JSON, or a Python literal as in the Amazon data sets."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import json as arrow_json

from rahgnn.corpus.formats.decoding import valid_utf8
from rahgnn.corpus.formats.literals import parse_literal, too_deep
from rahgnn.corpus.formats.records import Parsed, frames_of
from rahgnn.corpus.formats.source import Span, frame_of
from rahgnn.corpus.formats.text import TextSource
from rahgnn.corpus.limits import HEAD_BYTES, MAX_LINE_BYTES
from rahgnn.corpus.tally import Log

_FLAT = (pa.string(), pa.int64(), pa.float64(), pa.null(), pa.list_(pa.string()))


@dataclass(frozen=True)
class JsonLines(TextSource):
    @property
    def label(self) -> str:
        return f"JSON Lines, {self.encoding}"

    def first_row(self, window: bytes) -> int | None:
        found = re.search(rb"[\r\n](?=[^\r\n])", window)
        return found.end() if found else None

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        for first_line, count, text in self._whole_lines(span, log):
            table = _uniform_table(text, count)
            keys = [key for key in table.column_names if key in headers or key not in self.headers] if table else []
            if table and all(table[key].type in _FLAT for key in keys):
                yield frame_of(table.select(keys), first_line)
            else:
                yield from frames_of(_parse_each(text, first_line), self.file, self.headers, headers, log)

    def parsed(self, span: Span, log: Log) -> Iterator[Parsed]:
        for first_line, _, text in self._whole_lines(span, log):
            yield from _parse_each(text, first_line)

    def _whole_lines(self, span: Span, log: Log) -> Iterator[tuple[int, int, bytes]]:
        """The number of the first line, the number of lines, and their text, each line ending in LF."""
        rest, line = b"", 1
        for block in chain(self.blocks(span), [None]):
            text = rest + (block if block is not None else b"\n" if rest else b"")
            if b"\n" not in text:
                text = text[:-1].replace(b"\r", b"\n") + text[-1:]
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
            too_long = np.flatnonzero(np.diff(ends, prepend=0, append=len(text)) > MAX_LINE_BYTES)
            if len(too_long):
                raise self.long_line(span, line + too_long[0])
            cut = ends[-1] + 1 if len(ends) else 0
            yield line, len(ends), valid_utf8(text[:cut])
            rest, line = text[cut:], line + len(ends)
        log.passed(line - 1)


def _parse_each(text: bytes, first_line: int) -> Iterator[Parsed]:
    for number, line in enumerate(text.split(b"\n"), first_line):
        if record := line.decode().strip(" \t\r,\ufeff\x1a"):
            yield number, len(line), parse_literal(record)


def _uniform_table(text: bytes, count: int) -> pa.Table | None:
    """The lines at Arrow's speed, if all are JSON objects with no other keys or types than the first few have."""
    try:
        sample = [json.loads(line) for line in text[: HEAD_BYTES // 8].split(b"\n")[:-1]]
        if not sample or too_deep(sample) or not all(isinstance(record, dict) for record in sample):
            return None
        shape = arrow_json.ParseOptions(pa.schema(pa.infer_type(sample)), unexpected_field_behavior="error")
        options = arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        table = arrow_json.read_json(pa.BufferReader(text), options, shape)
    except (ValueError, TypeError, RecursionError, pa.ArrowException):
        return None
    return table if table.num_rows == count else None
