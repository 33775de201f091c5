"""Records in one JSON document: a list, a list inside an object, or indented objects one after another."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from rahgnn.corpus.formats.decoding import decoder
from rahgnn.corpus.formats.literals import JSON, too_deep
from rahgnn.corpus.formats.records import Parsed, frames_of
from rahgnn.corpus.formats.source import Span
from rahgnn.corpus.formats.text import TextSource
from rahgnn.corpus.limits import MAX_LINE_BYTES, MAX_NESTING
from rahgnn.corpus.tally import Log, Reason
from rahgnn.errors import UserError

_BETWEEN = re.compile(r"[\s,]*")
_ANOTHER_DOCUMENT = re.compile(r"[\s,]*+\[|\s*+\}\s*+\{|.*?^\}\s*+\{", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class JsonDocument(TextSource):
    """`opening` is the number of characters up to and including the list's `[`, or 0 if there is no list."""

    opening: int

    @property
    def label(self) -> str:
        return f"JSON, {self.encoding}"

    def first_row(self, window: bytes) -> None:
        return None

    def spans(self) -> list[Span]:
        return [self.whole]

    def read(self, span: Span, headers: Sequence[str], log: Log) -> Iterator[pl.DataFrame]:
        return frames_of(self.parsed(span, log), self.file, self.headers, headers, log)

    def parsed(self, span: Span, log: Log) -> Iterator[Parsed]:
        decode = decoder("utf-8").decode
        blocks = (decode(block) for block in self.blocks(span) if block)
        text = next(blocks, "")
        position, line = self.opening, 1 + text.count("\n", 0, self.opening)
        while True:
            start = _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
            line += text.count("\n", position, start)
            if self.opening and text.startswith("]", start):
                if _ANOTHER_DOCUMENT.match(text[start + 1 :] + next(blocks, "")):
                    raise UserError(f"{self} holds another JSON document after line {line}. Give each its own file.")
                return
            try:
                value, position = JSON.raw_decode(text, start)
            except RecursionError:
                raise UserError(f"{self}, line {line}, is nested over the limit of {MAX_NESTING} levels.") from None
            except json.JSONDecodeError as error:
                # The record may only be cut by the end of the block.
                cut_off = error.msg.startswith("Unterminated") or len(text) - error.pos < 16
                if cut_off and len(text) - start > MAX_LINE_BYTES:
                    raise self.long_line(span, line) from None
                if cut_off and (more := next(blocks, None)) is not None:
                    text, position = text[start:] + more, 0
                    continue
                if start == len(text) and not self.opening:
                    return
                line += text.count("\n", start, error.pos)
                problem = "it ends too soon" if error.pos >= len(text) else error.msg.removesuffix(" at").lower()
                raise UserError(f"{self}, line {line}, is not valid JSON ({problem}). Export it again.") from None
            if position - start > MAX_LINE_BYTES:
                raise self.long_line(span, line)
            yield line, position - start, Reason.DEEP if too_deep(value) else value
            line += text.count("\n", start, position)
