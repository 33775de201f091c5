"""Where the rows of delimited text begin and end, given that a quoted cell may hold line breaks."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rahgnn.corpus.limits import MAX_LINE_BYTES

QUOTE, LF, CR = b'"\n\r'
_INSIDE_QUOTES = rb'[^"]*+(?:""[^"]*+)*+'
_FITS_IN_CACHE = 1 << 16
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Rows:
    """The whole, non-empty rows at the front of a block: `text[starts[i]:ends[i]]` begins on line `lines[i]`."""

    text: bytes
    starts: Positions
    ends: Positions
    lines: Positions
    line_count: int
    rest: bytes


def whole_rows(block: bytes, delimiter: str, last: bool) -> Rows:
    """`block` starts at a row and, if it is the last, ends with a line break. Lines count from 0."""
    data = np.frombuffer(block, np.uint8)
    marks = _marks(data)
    kinds = data[marks]
    quotes = marks[kinds == QUOTE]
    if not _well_paired(data, quotes, delimiter, last):
        mended, quotes = _mend_quotes(block, delimiter, last)
        if mended is not block:
            return whole_rows(mended, delimiter, last)
    breaks = marks[(kinds == LF) | (kinds == CR)]
    if not last:  # A CR at the very end may be half of a line end.
        breaks = breaks[breaks < len(block.rstrip(b"\r"))]
    ends = breaks[np.searchsorted(quotes, breaks) % 2 == 0]
    starts = np.concatenate([[0], ends + 1])
    cut = int(starts[-1])
    filled = ends > starts[:-1]
    starts, ends = starts[:-1][filled], ends[filled]
    line_ends = _line_ends(data, breaks)
    lines = np.searchsorted(line_ends, starts)
    return Rows(block, starts, ends, lines, int(np.searchsorted(line_ends, cut)), block[cut:])


def _marks(data: NDArray[np.uint8]) -> Positions:
    """Where the quotes and control characters are. Flipping one bit puts the quote, 34, next to those, 0 to 31."""
    starts = range(0, len(data) + 1, _FITS_IN_CACHE)
    return np.concatenate([np.flatnonzero(data[at : at + _FITS_IN_CACHE] ^ 2 <= 32) + at for at in starts])


def _line_ends(data: NDArray[np.uint8], breaks: Positions) -> Positions:
    """LF, CR, CR LF and CR CR LF each end one line."""
    first, second = (data.take(breaks + ahead, mode="clip") for ahead in (1, 2))
    return breaks[(data[breaks] == LF) | ~((first == LF) | ((first == CR) & (second == LF)))]


def _well_paired(data: NDArray[np.uint8], quotes: Positions, delimiter: str, last: bool) -> bool:
    """Whether quotes only open a cell, close it, or are doubled, so that their count says what is inside a cell."""
    if len(quotes) % 2 and (last or len(data) - quotes[-1] > MAX_LINE_BYTES):
        return False
    opening, closing = quotes[0::2], quotes[1::2]
    beside = np.concatenate([data[opening[opening > 0] - 1], data[closing[closing < len(data) - 1] + 1]])
    return bool(np.isin(beside, [QUOTE, LF, CR, ord(delimiter)]).all())


def _mend_quotes(block: bytes, delimiter: str, last: bool) -> tuple[bytes, Positions]:
    """Finds the quotes around cells. If a cell only begins with one, as `"Great" sound` does, it is quoted properly."""
    plain = _plain(delimiter)
    cell = re.compile(rb'"(?<!%s")(?:%s(?:"(?!%s)|(\Z))|(%s*+))' % (plain, _INSIDE_QUOTES, plain, plain))
    rest_of_cell = re.compile(plain + b"*+")
    quotes: list[int] = []
    parts: list[bytes] = []
    position = copied = 0
    while match := cell.search(block, position):
        start, position = match.span()
        unclosed = match[1] is not None
        if unclosed and not last and position - start <= MAX_LINE_BYTES:
            quotes.append(start)
        elif unclosed or match[2] is not None:
            position = rest_of_cell.match(block, start).end()  # type: ignore[union-attr]
            if position == len(block):
                quotes.append(start)
                break
            parts += [block[copied:start], b'"', block[start:position].replace(b'"', b'""'), b'"']
            copied = position
        else:
            quotes += [start, position - 1]
    return b"".join([*parts, block[copied:]]) if parts else block, np.array(quotes, np.intp)


def first_sure_row(window: bytes, delimiter: str, width: int) -> int | None:
    """The first line start from which the text reads as well-formed rows for half the window.

    A line start inside a quoted cell fails at the cell's closing quote, as half a window is longer than any text.
    """
    separator = re.escape(delimiter.encode())
    cell = rb'(?:"%s"|%s*+)' % (_INSIDE_QUOTES, _plain(delimiter + '"'))
    full_row = re.compile(rb"%s(?:%s%s){%d,}+[\r\n]++" % (cell, separator, cell, width - 1))
    line_start = re.compile(rb"[\r\n](?=[^\r\n])")
    well_quoted = re.compile(
        rb'(?:[^"]++|(?<!%s)"%s"(?!%s))*+' % (_plain(delimiter), _INSIDE_QUOTES, _plain(delimiter))
    )
    position = 0
    while (line := line_start.search(window, position)) and line.end() < len(window) // 3:
        start = position = line.end()
        if full_row.match(window, start):
            position = well_quoted.match(window, start).end()  # type: ignore[union-attr]
            if position - start >= len(window) // 2:
                return start
    return None


def _plain(special: str) -> bytes:
    return rb"[^\r\n%s]" % re.escape(special.encode())
