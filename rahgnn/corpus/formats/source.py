"""What every format offers."""

import gzip
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from rahgnn.corpus.display import printable
from rahgnn.corpus.listing import File, reaching
from rahgnn.corpus.tables import LINE
from rahgnn.corpus.tally import Log
from rahgnn.errors import UserError

_BYTES_OF = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary(), pa.string_view(): pa.binary_view()}
_DAMAGE = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    UnicodeDecodeError,
    pa.ArrowInvalid,
    pa.ArrowIndexError,
    pa.ArrowNotImplementedError,
)


class Span(NamedTuple):
    """From `start` up to `end`, in the format's own unit: bytes or row groups. `size` is in bytes on disk."""

    start: int
    end: int
    size: int


@dataclass(frozen=True)
class Source(ABC):
    """A file, or one sheet of a workbook, whose head has been looked at."""

    file: File
    headers: tuple[str, ...]

    @property
    @abstractmethod
    def label(self) -> str:
        """The format, for people."""

    @abstractmethod
    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        """Frames of LINE and the cells under `headers`, without blank rows or repeated headers."""

    @property
    def whole(self) -> Span:
        return Span(0, self.file.size, self.file.size)

    def spans(self) -> list[Span]:
        return [self.whole]

    def __str__(self) -> str:
        return str(self.file)


def frame_of(table: pa.Table, first_line: int) -> pl.DataFrame:
    """Text comes as bytes, since nothing has checked yet that it is UTF-8."""
    columns = [pl.int_range(first_line, first_line + table.num_rows, eager=True).alias(LINE)]
    for header, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if pa.types.is_decimal(kind):  # polars lacks the widest ones.
            kind = pa.string()
            column = column.cast(kind)
        elif kind not in _BYTES_OF:
            column.validate(full=True)
        columns.append(pl.Series(header, column.cast(_BYTES_OF.get(kind, kind))))
    return pl.DataFrame(columns)


def damaged(file: File, error: Exception) -> UserError:
    return UserError(f"{file} is damaged or cut short ({printable(error, 120).strip()}). Export or copy it again.")


@contextmanager
def reading(file: File) -> Iterator[None]:
    with reaching(file.location):
        try:
            yield
        except _DAMAGE as error:
            raise damaged(file, error) from error
