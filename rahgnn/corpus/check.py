"""`rahgnn check`: reads everything, and reports what was understood."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import polars as pl

from rahgnn.corpus.coverage import refuse_unmatched_ids
from rahgnn.corpus.display import listed, printable
from rahgnn.corpus.opening import Corpus
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.questions import read_questions
from rahgnn.corpus.tables import TABLES, Table
from rahgnn.corpus.tally import Tally
from rahgnn.errors import UserError

SAMPLE_ROWS = 3
Row = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """Files that are read in the same way, by the first of them."""

    table: Table
    file: str
    files: int
    format: str
    columns: dict[str, str]
    unused: list[str]


@dataclass(frozen=True)
class Findings:
    """Of one piece."""

    table: Table
    tally: Tally
    products: pl.Series
    sample: list[Row]


@dataclass(frozen=True)
class CheckReport:
    readings: list[Reading]
    tally: Tally
    questions: int
    open_questions: int
    splits: dict[str, int]
    with_evidence: int
    samples: dict[Table, list[Row]]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        tally = self.tally.to_json()
        return {
            **tally.pop("rows"),
            "questions": self.questions,
            "open_questions": self.open_questions,
            "splits": self.splits,
            "questions_with_evidence": self.with_evidence,
            **tally,
            "warnings": self.warnings,
            "files": [asdict(reading) for reading in self.readings],
            "samples": self.samples,
        }

    def lines(self) -> list[str]:
        lines = [line for table in TABLES for line in self._table_lines(table)]
        share = self.with_evidence / self.questions
        lines.append(f"{self.with_evidence:,} questions ({share:.0%}) are on a product with a review or an attribute.")
        return [printable(line, 2000) for line in lines + [f"Warning: {warning}" for warning in self.warnings]]

    def _table_lines(self, table: Table) -> list[str]:
        readings = [reading for reading in self.readings if reading.table == table]
        if not readings:
            return [f"{table}: none", ""]
        lines = [f"{table}: {self.tally.rows[table]:,} rows read"]
        if table == "questions":
            splits = "".join(f", {count:,} {split}" for split, count in self.splits.items())
            lines[0] += f"; {self.questions:,} distinct: {self.open_questions:,} open{splits}"
        for reading in readings:
            others = f" and {reading.files - 1:,} more" if reading.files > 1 else ""
            lines.append(f"  {reading.file}{others} ({reading.format})")
            pairs = [name if name == header else f"{name} <- {header}" for name, header in reading.columns.items()]
            lines.append(f"    columns: {listed(pairs)}")
            if reading.unused:
                lines.append(f"    not read: {listed(reading.unused)}")
        for row in self.samples[table]:
            lines.append("  > " + " | ".join(printable(cell, 40) for cell in row.values() if cell not in (None, [])))
        for (own, reason), count in sorted(self.tally.dropped.items()):
            if own == table:
                first = next(e for e in self.tally.examples if (e.table, e.reason) == (table, reason))
                lines.append(f"  skipped {count:,}: {reason} (first at {first.file}, line {self.tally.line_of(first)})")
        return [*lines, ""]


def check_corpus(
    corpus: Corpus,
    shown: pl.DataFrame | None = None,
    run: Callable[[Callable[[Piece], Findings], Sequence[Piece]], Iterable[Findings]] = map,
) -> CheckReport:
    """`run` maps a function over pieces, here or on a cluster."""
    tally = Tally()
    questions = read_questions(corpus, tally, shown)
    samples: dict[Table, list[Row]] = {table: [] for table in TABLES}
    samples["questions"] = questions.head(SAMPLE_ROWS).with_columns(pl.col("answers").list.head(2)).to_dicts()
    products: set[str] = set()
    for findings in run(_examine, corpus.pieces("reviews", "attributes", "products")):
        tally += findings.tally
        samples[findings.table] = (samples[findings.table] + findings.sample)[:SAMPLE_ROWS]
        if findings.table != "products":
            products.update(findings.products.to_list())
    asked = questions["product_id"]
    covered = int(asked.is_in(pl.Series(list(products), dtype=pl.String).implode()).sum())
    unmatched = partial(refuse_unmatched_ids, asked, covered, min(products, default=None))
    splits = Counter(questions["split"].to_list())
    open_questions = splits.pop(None, 0)
    warnings = [*_refusal(tally.refuse_if_many_malformed), *_refusal(unmatched)]
    if not splits:
        warnings.append("No question has an answer, so there is nothing to train on.")
    if not open_questions:
        warnings.append("No question is open, so a backfill has nothing to answer. See --no-answer.")
    by_name = dict(sorted(splits.items()))
    return CheckReport(_readings(corpus), tally, questions.height, open_questions, by_name, covered, samples, warnings)


def _examine(piece: Piece) -> Findings:
    tally, products = Tally(), pl.Series(dtype=pl.String)
    sample: list[Row] = []
    for frame in piece.read(tally):
        products = pl.concat([products, frame["product_id"]]).unique()
        sample = sample or frame.head(SAMPLE_ROWS).to_dicts()
    return Findings(piece.table, tally, products, sample)


def _refusal(refuse: Callable[[], None]) -> list[str]:
    try:
        refuse()
    except UserError as error:
        return [str(error)]
    return []


def _readings(corpus: Corpus) -> list[Reading]:
    alike: dict[object, dict[str, Piece]] = {}
    for piece in corpus.pieces(*TABLES):
        way = (piece.table, piece.source.label, piece.source.headers, piece.layout.columns)
        alike.setdefault(way, {}).setdefault(str(piece.source), piece)
    readings = []
    for files in alike.values():
        file, piece = next(iter(files.items()))
        columns = {name.removeprefix(":"): header for name, header in piece.layout.columns}
        unused = [header for header in piece.source.headers if header not in columns.values()]
        label = "; ".join(filter(None, [piece.source.label, piece.layout.label]))
        readings.append(Reading(piece.table, file, len(files), label, columns, unused))
    return readings
