"""What the text formats share: an encoding, and spans of bytes that begin wherever a row does."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

from rahgnn.corpus import limits
from rahgnn.corpus.formats.decoding import decoder
from rahgnn.corpus.formats.source import Source, Span
from rahgnn.corpus.formats.streams import opened
from rahgnn.errors import UserError


@dataclass(frozen=True)
class TextSource(Source):
    encoding: str
    packed: bool

    @abstractmethod
    def first_row(self, window: bytes) -> int | None:
        """Where a row surely starts in bytes taken from anywhere in the file, if that can be told."""

    def spans(self) -> list[Span]:
        count = round(self.file.size / limits.PIECE_BYTES)
        if count < 2 or self.packed or self.encoding.startswith(("utf-16", "utf-32")):
            return [self.whole]
        cuts = [self.file.size * piece // count for piece in range(count + 1)]
        return [Span(start, end, end - start) for start, end in pairwise(cuts)]

    def blocks(self, span: Span) -> Iterator[bytes]:
        """The span's rows as UTF-8, in blocks that end anywhere. A file that is UTF-8 already is not checked here."""
        decode = None if self.encoding == "utf-8" else decoder(self.encoding).decode
        for number, block in enumerate(self._stored_blocks(span)):
            text = decode(block).encode() if decode else block
            yield text if number else text.removeprefix("\ufeff".encode())
        if decode:
            yield decode(b"", True).encode()

    def long_line(self, span: Span, line: int) -> UserError:
        after = f" after byte {span.start:,}" if span.start else ""
        limit = f"{limits.MAX_LINE_BYTES // limits.MB} MB"
        return UserError(f"{self}, line {line}{after}, is over the limit of {limit} for a row. Shorten or remove it.")

    def _stored_blocks(self, span: Span) -> Iterator[bytes]:
        with opened(self.file, self.packed) as stream:
            if span == self.whole:
                yield stream.read(limits.HEAD_BYTES)  # Opening a corpus looks no further.
                yield from iter(lambda: stream.read(limits.BLOCK_BYTES), b"")
                return
            start = self._row_near(stream, span.start)
            if start is None:
                return
            # Where a span's start cannot be told, the span before it reads on.
            ends = (self._row_near(stream, later.start) for later in self.spans() if later.start > span.start)
            end = next((end for end in ends if end is not None), self.file.size)
            stream.seek(start)
            for position in range(start, end, limits.BLOCK_BYTES):
                yield stream.read(min(limits.BLOCK_BYTES, end - position))

    def _row_near(self, stream: IO[bytes], offset: int) -> int | None:
        if offset == 0:
            return 0
        stream.seek(offset)
        found = self.first_row(stream.read(limits.PIECE_BYTES // 32))
        return None if found is None else offset + found
