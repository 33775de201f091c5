"""A part of one file that a worker can read on its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from rahgnn.corpus.formats.source import Source, Span, reading
from rahgnn.corpus.headers import Naming
from rahgnn.corpus.layouts import Layout
from rahgnn.corpus.limits import FRAME_ROWS
from rahgnn.corpus.rows import usable_rows
from rahgnn.corpus.tables import LINE, Table
from rahgnn.corpus.tally import Log, Tally
from rahgnn.corpus.understanding import understand


@dataclass(frozen=True)
class Piece:
    """`naming` is that of the table which the file was named as. A published data set feeds others too."""

    table: Table
    source: Source
    span: Span
    layout: Layout
    naming: Naming
    no_answer: tuple[str, ...]

    @property
    def size(self) -> int:
        return self.span.size

    def read(self, tally: Tally) -> Iterator[pl.DataFrame]:
        """Clean frames in the table's schema. What is read and what is skipped is added to `tally`."""
        log = Log(tally, self.table, str(self.source), self.span.start, self.size == self.source.file.size)
        used = {header for _, header in self.layout.columns}
        headers = [header for header in self.source.headers if header in used] or self.source.headers[:1]
        with reading(self.source.file):
            for cells in self.source.read(self.span, headers, log):
                layout = self._layout_for(cells)
                named = pl.DataFrame([cells[LINE], *(self._column(cells, h).alias(n) for n, h in layout.columns)])
                for rows in layout.shape(named).iter_slices(FRAME_ROWS):
                    if not (usable := usable_rows(rows, self.no_answer, log)).is_empty():
                        yield usable

    def _layout_for(self, cells: pl.DataFrame) -> Layout:
        later = [header for header in cells.columns if header != LINE and header not in self.source.headers]
        return understand(self.source, self.naming, later).get(self.table, self.layout) if later else self.layout

    def _column(self, cells: pl.DataFrame, header: str) -> pl.Series:
        if header in cells.columns:
            return cells[header]
        return pl.repeat(dict(self.source.file.partitions).get(header), cells.height, dtype=pl.String, eager=True)
