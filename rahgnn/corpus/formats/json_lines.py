"""One record a line: JSON, or a Python literal as in the Amazon data sets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from rahgnn.corpus.formats.decoding import valid_utf8
from rahgnn.corpus.formats.literals import parse_literal
from rahgnn.corpus.formats.records import Parsed, frames_of
from rahgnn.corpus.formats.source import Span
from rahgnn.corpus.formats.text import TextSource
from rahgnn.corpus.limits import MAX_LINE_BYTES
from rahgnn.corpus.tally import Log


@dataclass(frozen=True)
class JsonLines(TextSource):
    @property
    def label(self) -> str:
        return f"JSON Lines, {self.encoding}"

    def first_row(self, window: bytes) -> int | None:
        found = re.search(rb"[\r\n](?=[^\r\n])", window)
        return found.end() if found else None

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        return frames_of(self.parsed(span, log), self.file, self.headers, headers, log)

    def parsed(self, span: Span, log: Log) -> Iterator[Parsed]:
        rest, number = b"", 0
        for block in chain(self.blocks(span), [None]):
            text = rest + (block or b"")
            cut = len(text) if block is None else (text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1)
            text, rest = text[:cut], text[cut:]
            for line in valid_utf8(text).splitlines():
                number += 1
                if len(line) > MAX_LINE_BYTES:
                    raise self.long_line(span, number)
                if record := line.decode().strip(" \t,\ufeff\x1a"):
                    yield number, len(line), parse_literal(record)
            if len(rest) > MAX_LINE_BYTES:
                raise self.long_line(span, number + 1)
        log.passed(number)
