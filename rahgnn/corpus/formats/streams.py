"""A file's bytes, unpacked if it is gzip."""

import gzip
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from rahgnn.corpus.limits import BLOCK_BYTES, MAX_UNPACKED_BYTES, MB
from rahgnn.corpus.listing import File
from rahgnn.errors import UserError

GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def opened(file: File, packed: bool = False) -> Iterator[IO[bytes]]:
    with file.location.open() as stored:
        # Each read of an S3 object is a request, and gzip reads a few kilobytes at a time.
        yield gzip.GzipFile(fileobj=io.BufferedReader(stored, MB)) if packed else stored  # type: ignore[misc]


@contextmanager
def seekable(file: File, packed: bool) -> Iterator[IO[bytes]]:
    """For formats that are read from the end."""
    with opened(file, packed) as stream:
        if not packed:
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            while block := stream.read(BLOCK_BYTES):
                copy.write(block)
                refuse_if_too_large(file, copy.tell())
            yield copy


def refuse_if_too_large(file: File, unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise UserError(
            f"{file} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MB} MB. Save it as CSV or plain Parquet."
        )
