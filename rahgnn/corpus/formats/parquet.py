"""Parquet. Its lines are row numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from rahgnn.corpus import limits
from rahgnn.corpus.formats.source import Source, Span, frame_of
from rahgnn.corpus.formats.streams import seekable
from rahgnn.corpus.listing import File
from rahgnn.corpus.tally import Log


@dataclass(frozen=True)
class Parquet(Source):
    packed: bool
    row_groups: tuple[Span, ...]

    @property
    def label(self) -> str:
        return "Parquet"

    def spans(self) -> list[Span]:
        return list(self.row_groups)

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        with seekable(self.file, self.packed) as stream:
            # A buffer makes it read a column page by page, so that a huge row group is never in memory.
            reader = parquet.ParquetFile(stream, buffer_size=4 * limits.MB, pre_buffer=False)
            line = 1
            numbers = range(span.start, span.end)
            groups = [reader.metadata.row_group(number) for number in numbers]
            row_bytes = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=0)
            batch_rows = max(1, min(limits.FRAME_ROWS, limits.FRAME_BYTES // max(1, row_bytes)))
            for batch in reader.iter_batches(batch_rows, list(numbers), list(headers), use_threads=False):
                yield frame_of(pa.Table.from_batches([batch]), line)
                line += batch.num_rows
        log.passed(line - 1)


def parquet_source(file: File, packed: bool) -> Parquet:
    with seekable(file, packed) as stream:
        reader = parquet.ParquetFile(stream)
    groups = reader.num_row_groups
    count = 1 if packed else max(1, min(groups, round(file.size / limits.PIECE_BYTES)))
    cuts = [groups * piece // count for piece in range(count + 1)]
    spans = (Span(cuts[n], cuts[n + 1], file.size // count) for n in range(count))
    names = reader.schema_arrow.names
    # pandas stores its index as a column. A name that occurs twice cannot be asked for.
    headers = (name for name in names if not name.startswith("__index_level_") and names.count(name) == 1)
    return Parquet(file, tuple(headers), packed, tuple(spans))
