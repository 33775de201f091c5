"""What delimited text and workbooks share: a header somewhere near the top, blank rows and repeated headers."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from rahgnn.corpus.headers import Naming, distinct
from rahgnn.corpus.limits import MAX_COLUMNS
from rahgnn.corpus.listing import File
from rahgnn.corpus.tables import LINE
from rahgnn.errors import UserError


class HeaderRow(NamedTuple):
    """Of two candidates, the one with the greater `merit` is the header."""

    merit: tuple[int, int]
    position: int
    cells: list[str]

    def headers(self, file: File) -> tuple[str, ...]:
        width = max(position for position, cell in enumerate(self.cells, 1) if cell.strip())
        if width > MAX_COLUMNS:
            raise UserError(f"{file} has more than the limit of {MAX_COLUMNS:,} columns. Leave some out.")
        return distinct(self.cells[:width])


def header_row(rows: Sequence[list[str]], naming: Naming) -> HeaderRow | None:
    """The first row with the most known names, and then the most filled cells. None if every row is blank."""
    candidates = [
        HeaderRow((naming.known(cells[:MAX_COLUMNS]), filled), index, cells)
        for index, cells in enumerate(rows)
        if (filled := sum(bool(cell.strip()) for cell in cells))
    ]
    if not candidates:
        return None
    best = max(candidates, key=lambda row: row.merit)
    # A row of data can hold a known name too, as the attribute 商品编号 does. A title seldom fills as many cells.
    return next(row for row in candidates if row is best or (row.merit[0] and row.merit[1] >= best.merit[1] > 2))


def data_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that are blank, or that repeat the header. The first column decides for nearly all."""
    columns = [cells[header] for header in cells.columns if header != LINE]
    blank = repeated = pl.repeat(True, cells.height, eager=True)
    for column in columns:
        text = column.fill_null("").str.strip_chars(" \t\xa0\u3000\ufeff\x1a")
        blank, repeated = blank & (text == ""), repeated & (text == column.name)
        if not (blank | repeated).any():
            return cells
    return cells.filter(~(blank | repeated))
