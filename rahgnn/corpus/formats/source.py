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
from rahgnn.corpus.tally import Log
from rahgnn.errors import UserError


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

    def spans(self) -> list[Span]:
        return [Span(0, self.file.size, self.file.size)]

    def __str__(self) -> str:
        return str(self.file)


def damaged(file: File, error: Exception) -> UserError:
    return UserError(f"{file} is damaged or cut short ({printable(error, 120).strip()}). Export or copy it again.")


@contextmanager
def reading(file: File) -> Iterator[None]:
    with reaching(file.location):
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise damaged(file, error) from error
