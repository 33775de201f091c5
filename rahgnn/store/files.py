"""Files that are replaced in one step. `Folder` and `Bucket` are the two places that they can be."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from rahgnn.errors import RunError
from rahgnn.location import Location

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 8


class Conflict(RunError):
    """The file is no longer the version that the writer expected."""

    def __str__(self) -> str:
        return f"Another run has rewritten {self.args[0]} in the store, so this one stops."


class Versioned(NamedTuple):
    data: bytes
    version: str


class Files(ABC):
    """Names are relative to the store, with slashes."""

    def __init__(self, location: Location) -> None:
        self.location = location

    @abstractmethod
    def probe(self) -> None:
        """Raises `UserError` within seconds if the store cannot be there."""

    @abstractmethod
    def fetch(self, name: str) -> Versioned | None: ...

    @abstractmethod
    def write(self, name: str, data: bytes) -> None: ...

    @abstractmethod
    def swap(self, name: str, data: bytes, version: str | None) -> str:
        """Writes only over that version, or with None only where there is no file. Returns the new version."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """Every file under the folder, at any depth, sorted."""

    @abstractmethod
    def delete(self, name: str) -> None: ...

    def read(self, name: str) -> bytes:
        if (found := self.fetch(name)) is None:
            raise FileNotFoundError(f"{self.location / name} is missing")
        return found.data

    def read_json(self, name: str) -> Any:
        """None if there is no such file."""
        return (found := self.fetch(name)) and json.loads(found.data)

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, ensure_ascii=False, indent=1).encode())

    def read_table(self, name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.read(name))).read()

    @contextmanager
    def open_table(self, name: str) -> Iterator[pq.ParquetFile]:
        """To read some columns or row groups without fetching the rest."""
        try:
            with (self.location / name).open() as file:
                yield pq.ParquetFile(file, pre_buffer=True)
        except OSError as error:
            raise RunError(f"{self.location / name} cannot be read: {' '.join(str(error).split())}") from error

    def clear(self, folder: str, keep: Callable[[str], bool] = lambda _: False) -> None:
        in_threads(self.delete, [name for name in self.names(folder) if not keep(name)])


def parquet(table: pa.Table, row_group_size: int | None = None, notes: dict[str, str] | None = None) -> bytes:
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, compression="zstd") as writer:
        writer.write_table(table, row_group_size)
        writer.add_key_value_metadata(notes or {})
    return sink.getvalue().to_pybytes()


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(_THREADS) as threads:
        return list(threads.map(work, items))
