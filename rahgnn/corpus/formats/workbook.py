"""xlsx. Its lines are the sheet's row numbers."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import dropwhile, islice
from typing import Any

import polars as pl

from rahgnn.corpus.cells import EXACT_BELOW, text_column, text_of
from rahgnn.corpus.display import printable
from rahgnn.corpus.formats.grid import data_rows, header_row
from rahgnn.corpus.formats.source import Source, Span, damaged
from rahgnn.corpus.formats.streams import refuse_if_too_large, seekable
from rahgnn.corpus.headers import Naming
from rahgnn.corpus.limits import HEAD_ROWS
from rahgnn.corpus.listing import File, table_named
from rahgnn.corpus.tables import LINE
from rahgnn.corpus.tally import Log
from rahgnn.errors import UserError

_SHEET_ROWS = 1_048_576
_FRAME_CELLS = 20_000
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


@dataclass(frozen=True)
class Sheet(Source):
    packed: bool
    name: str
    header_line: int

    @property
    def label(self) -> str:
        return "xlsx"

    def __str__(self) -> str:
        return f"{self.file} [{printable(self.name)}]"

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        positions = [self.headers.index(header) for header in headers]
        with _workbook(self.file, self.packed) as book:
            filled = dropwhile(lambda row: row[0] <= self.header_line, _rows(book[self.name], self.file, positions))
            while batch := list(islice(filled, _FRAME_CELLS // len(positions) + 1)):
                lines, cells = zip(*batch, strict=True)
                columns = (text_column(c).alias(h) for h, c in zip(headers, zip(*cells, strict=True), strict=True))
                yield data_rows(pl.DataFrame([pl.Series(LINE, lines), *columns]))


def sheets_in(file: File, packed: bool, naming: Naming) -> list[Sheet]:
    """The sheet that is named after the table; else the visible ones whose headers fit it best."""
    with _workbook(file, packed) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        named = [sheet for sheet in visible if table_named(sheet.title) == naming.table]
        heads = {sheet.title: list(islice(_rows(sheet, file), HEAD_ROWS)) for sheet in named or visible}
    found = {
        name: header for name, rows in heads.items() if (header := header_row([cells for _, cells in rows], naming))
    }
    sheets = [Sheet(file, row.headers(file), packed, name, heads[name][row.position][0]) for name, row in found.items()]
    fitting = [sheet for sheet in sheets if naming.fits(sheet.headers)]
    best = max((row.merit[0] for row in found.values()), default=0)
    return fitting or [sheet for sheet in sheets if found[sheet.name].merit[0] == best]


@contextmanager
def _workbook(file: File, packed: bool) -> Iterator[Any]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles and extensions.
    with seekable(file, packed) as stream:
        with _parsing(file):
            # zipfile never unpacks more than the size that an entry states.
            entries = zipfile.ZipFile(stream).infolist()
            refuse_if_too_large(file, sum(entry.file_size for entry in entries))
            if not any(entry.filename.startswith("xl/") for entry in entries):
                raise UserError(f"{file} is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


def _rows(sheet: Any, file: File, positions: Sequence[int] = ()) -> Iterator[tuple[int, list[str]]]:
    """The number and the texts of each row that has cells: those at `positions`, or else all."""
    sheet.reset_dimensions()  # Many writers state them wrongly.
    with _parsing(file):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _SHEET_ROWS:
                raise UserError(f"{file} has more than a sheet's limit of {_SHEET_ROWS:,} rows. Save it as CSV.")
            if row:
                yield number, [(p < len(row) and _text(row[p])) or "" for p in positions or range(len(row))]


@contextmanager
def _parsing(file: File) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets every kind through from zip, XML and its own checks.
        raise damaged(file, error) from error


def _text(cell: Any) -> str | None:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) is not int:
        return text_of(value)
    if value >= EXACT_BELOW:
        return f"{Decimal(value):E}"
    # The format 0000 shows the number 7 as the id 0007.
    return str(value).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
