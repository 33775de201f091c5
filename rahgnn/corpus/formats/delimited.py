"""CSV, TSV and their like."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from rahgnn.corpus.formats.decoding import valid_utf8
from rahgnn.corpus.formats.grid import data_rows, header_row
from rahgnn.corpus.formats.quoting import Positions, Rows, first_sure_row, whole_rows
from rahgnn.corpus.formats.source import Span
from rahgnn.corpus.formats.text import TextSource
from rahgnn.corpus.headers import Naming
from rahgnn.corpus.limits import FRAME_ROWS, HEAD_ROWS, MAX_COLUMNS, MAX_LINE_BYTES
from rahgnn.corpus.listing import File
from rahgnn.corpus.tables import LINE
from rahgnn.corpus.tally import Log, Reason

DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar", "\x01": "Ctrl-A"}


@dataclass(frozen=True)
class Delimited(TextSource):
    """`width` counts blank cells at the end of the header too. A row under `least_width` lacks a required cell."""

    delimiter: str
    header_line: int
    width: int
    least_width: int

    @property
    def label(self) -> str:
        return f"{DELIMITERS[self.delimiter]}-separated, {self.encoding}"

    def first_row(self, window: bytes) -> int | None:
        return first_sure_row(window, self.delimiter, len(self.headers))

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        rest, lines_before = b"", 0
        for block in chain(self.blocks(span), [None]):
            if block is None and not rest:
                break
            rows = whole_rows(rest + (b"\n" if block is None else block), self.delimiter, last=block is None)
            lines = rows.lines + lines_before + 1
            rest, lines_before = rows.rest, lines_before + rows.line_count
            too_long = lines[rows.ends - rows.starts > MAX_LINE_BYTES]
            if len(too_long) or len(rest) > 2 * MAX_LINE_BYTES:
                raise self.long_line(span, too_long[0] if len(too_long) else lines_before + 1)
            first = 0 if span.start else int(np.searchsorted(lines, self.header_line, "right"))
            for start in range(first, len(lines), FRAME_ROWS):
                yield data_rows(self._cells(rows, slice(start, start + FRAME_ROWS), lines, headers, log))
        log.passed(lines_before)

    def _cells(self, rows: Rows, part: slice, lines: Positions, headers: Sequence[str], log: Log) -> pl.DataFrame:
        starts, ends, lines = rows.starts[part], rows.ends[part], lines[part]
        text = valid_utf8(rows.text[starts[0] : ends[-1] + 1])
        positions = [self.headers.index(header) for header in headers]
        misfits: list[csv.InvalidRow] = []
        cells = _parse(text, self.delimiter, self.width, positions, misfits)
        cells = cells.with_columns(pl.Series(LINE, np.delete(lines, [row.number - 1 for row in misfits])))
        if misfits:
            cells = pl.concat([cells, *self._recovered(misfits, lines, positions, log)]).sort(LINE)
        return pl.DataFrame([cells[LINE], *(cells[str(p)].alias(h) for p, h in zip(positions, headers, strict=True))])

    def _recovered(
        self, misfits: list[csv.InvalidRow], lines: Positions, positions: list[int], log: Log
    ) -> Iterator[pl.DataFrame]:
        """Rows of another width are kept if all that they lack is optional and all that they add is blank."""
        kept, texts, lost = [], [], []
        for row in misfits:
            text, surplus = row.text, row.actual_columns - self.width
            if not text.strip(self.delimiter + ' \t"\x1a\ufeff'):
                continue
            if surplus > 0 and text.rstrip(" ").endswith(self.delimiter * surplus):
                text = text.rstrip(" ")[:-surplus]
            elif surplus < 0 and row.actual_columns >= self.least_width:
                text += self.delimiter * -surplus
            else:
                lost.append(lines[row.number - 1])
                continue
            kept.append(lines[row.number - 1])
            texts.append(text)
        if lost:
            log.skip(Reason.CELL_COUNT, len(lost), lost)
        if kept:
            cells = _parse("\n".join([*texts, ""]).encode(), self.delimiter, self.width, positions, [])
            yield cells.with_columns(pl.Series(LINE, kept, pl.Int64))


def _parse(
    text: bytes, delimiter: str, width: int, positions: list[int], misfits: list[csv.InvalidRow]
) -> pl.DataFrame:
    """Columns named by position. Rows with another number of cells are added to `misfits` instead."""

    def set_aside(row: csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    wanted = [str(position) for position in positions]
    table = csv.read_csv(
        pa.BufferReader(b"\n" + text if text.startswith(b"\xef\xbb\xbf") else text),
        csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(text) + 2),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=set_aside),
        csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), check_utf8=False),
    )
    return pl.DataFrame(table)


def _split(row: str, delimiter: str) -> list[str]:
    d = re.escape(delimiter)
    cells = re.findall(rf'(?:"((?:[^"]|"")*+)"|([^{d}]*)){d}', row + delimiter)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def delimited_source(file: File, head: str, encoding: str, packed: bool, naming: Naming) -> Delimited | None:
    """The delimiter is the one under which some row near the top makes the best header."""
    candidates = []
    for delimiter in (d for d in DELIMITERS if d in head or d == ","):
        rows = whole_rows(head.encode() + b"\n", delimiter, last=True)
        bounds = zip(rows.starts[:HEAD_ROWS], rows.ends, strict=False)
        grid = [_split(rows.text[start:end].decode(), delimiter) for start, end in bounds]
        if header := header_row(grid, naming):
            candidates.append((header, delimiter, int(rows.lines[header.position]) + 1))
    if not candidates:
        return None
    header, delimiter, line = max(candidates, key=lambda candidate: candidate[0].merit)
    headers = header.headers(file)
    width = min(len(header.cells), MAX_COLUMNS)
    return Delimited(file, headers, encoding, packed, delimiter, line, width, naming.least_width(headers))
