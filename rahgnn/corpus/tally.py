"""What was read, and what was skipped and why. It holds places and counts, never content."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby, islice
from typing import Any, NamedTuple

from rahgnn.corpus.limits import MAX_LITERAL_BYTES, MAX_NESTING, MAX_TEXT_CHARACTERS, MB
from rahgnn.corpus.tables import TABLES, Table
from rahgnn.errors import UserError

EXAMPLES_PER_REASON = 5
TOLERATED_SHARE, TOLERATED_ROWS = 0.02, 10


class Reason(StrEnum):
    BLANK = "blank text"
    PLACEHOLDER = "placeholder text"
    NO_PRODUCT = "no product id"
    RUINED_ID = "id ruined by a spreadsheet"
    UNDECODABLE = "bytes not in the file's encoding"
    LONG_TEXT = f"text over the limit of {MAX_TEXT_CHARACTERS:,} characters"
    CELL_COUNT = "wrong number of cells"
    NOT_A_RECORD = "not a JSON object"
    DEEP = f"nested over the limit of {MAX_NESTING} levels"
    LONG_LITERAL = f"not JSON, and over the limit of {MAX_LITERAL_BYTES // MB} MB for a Python literal"


ORDINARY = {Reason.BLANK, Reason.PLACEHOLDER}
UNPARSED = {Reason.CELL_COUNT, Reason.NOT_A_RECORD, Reason.DEEP, Reason.LONG_LITERAL}
ADVICE = {
    Reason.NO_PRODUCT: "Fill in the id on every row, merged cells included.",
    Reason.RUINED_ID: "A long number lost its digits, as in 1.03531E+12. Export again, with the id column as text.",
    Reason.UNDECODABLE: "Save the file as UTF-8.",
    Reason.CELL_COUNT: "Put quotes around cells that hold the delimiter or a line break.",
}


class Example(NamedTuple):
    """A skipped row. `line` counts from the start of its piece, which begins at `offset` in the file."""

    table: Table
    reason: Reason
    file: str
    offset: int
    line: int


def _first_few(examples: Iterable[Example]) -> list[Example]:
    by_reason = groupby(sorted(set(examples)), lambda example: (example.table, example.reason))
    return [example for _, group in by_reason for example in islice(group, EXAMPLES_PER_REASON)]


@dataclass
class Tally:
    rows: Counter[Table] = field(default_factory=Counter)
    dropped: Counter[tuple[Table, Reason]] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)
    # Lines by (file, offset). A piece cannot know how many lines come before it, but the sum of all tallies can.
    lines: dict[tuple[str, int], int] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        examples = _first_few(self.examples + other.examples)
        return Tally(self.rows + other.rows, self.dropped + other.dropped, examples, self.lines | other.lines)

    @property
    def skipped(self) -> Counter[str]:
        return sum((Counter({reason.value: count}) for (_, reason), count in self.dropped.items()), Counter())

    def line_of(self, example: Example) -> int:
        before = (n for (file, offset), n in self.lines.items() if file == example.file and offset < example.offset)
        return example.line + sum(before)

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": {table: self.rows[table] for table in TABLES},
            "skipped": dict(sorted(self.skipped.items())),
            "skipped_examples": [
                {"file": example.file, "line": self.line_of(example), "reason": example.reason.value}
                for example in self.examples
            ],
        }

    def refuse_if_many_malformed(self) -> None:
        for table in TABLES:
            malformed = Counter({r: n for (t, r), n in self.dropped.items() if t == table and r not in ORDINARY})
            rows = self.rows[table] + sum(malformed[reason] for reason in UNPARSED)
            if malformed.total() > max(TOLERATED_SHARE * rows, min(TOLERATED_ROWS, rows / 3)):
                reason = malformed.most_common(1)[0][0]
                first = next(e for e in self.examples if (e.table, e.reason) == (table, reason))
                raise UserError(
                    f"{malformed.total():,} of {rows:,} rows of {table} are malformed, mostly: {reason} "
                    f"(first at {first.file}, line {self.line_of(first)}). {ADVICE.get(reason, 'Export it again.')}"
                )


@dataclass(frozen=True)
class Log:
    """A tally, as the reader of one piece writes to it."""

    tally: Tally
    table: Table
    file: str = ""
    offset: int = 0
    whole_file: bool = True

    def skip(self, reason: Reason, count: int, lines: Iterable[int]) -> None:
        tally = self.tally
        if tally.dropped[self.table, reason] < EXAMPLES_PER_REASON:
            first = islice(lines, EXAMPLES_PER_REASON)
            found = [Example(self.table, reason, self.file, self.offset, int(line)) for line in first]
            tally.examples = _first_few(tally.examples + found)
        tally.dropped[self.table, reason] += count

    def passed(self, lines: int) -> None:
        if not self.whole_file:
            self.tally.lines[self.file, self.offset] = lines
