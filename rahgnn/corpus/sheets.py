"""A small file of three known columns that is no table of the corpus, in any of the corpus's formats."""

import polars as pl

from rahgnn.corpus.cells import as_text
from rahgnn.corpus.display import listed
from rahgnn.corpus.formats.recognising import sources_in
from rahgnn.corpus.headers import Naming, plain
from rahgnn.corpus.listing import files_at
from rahgnn.corpus.tables import LINE
from rahgnn.corpus.tally import Log, Tally
from rahgnn.errors import UserError
from rahgnn.location import Location


def read_sheet(location: Location, columns: tuple[str, str, str]) -> pl.DataFrame:
    """`file`, `line` and the columns, as trimmed text or null."""
    # The readers find the header row by a table's columns, so these stand in for the reviews'.
    naming, tally = Naming("reviews", tuple(zip(("product_id", "text", "rating"), columns, strict=True))), Tally()
    frames = [pl.Schema({"file": pl.String, "line": pl.Int64} | dict.fromkeys(columns, pl.String)).to_frame()]
    for source in (source for file in files_at(location) for source in sources_in(file, naming)):
        headers = {plain(header): header for header in source.headers}
        if missing := [column for column in columns if column not in headers]:
            raise UserError(f"{source} has no column {missing[0]}. Its headers are: {listed(source.headers)}.")
        wanted = {column: headers[column] for column in columns}
        for cells in source.read(source.whole, list(wanted.values()), Log(tally, "reviews", str(source))):
            texts = {
                name: as_text(cells[header]).str.strip_chars().replace("", None) for name, header in wanted.items()
            }
            frames.append(cells.select(file=pl.lit(str(source)), line=pl.col(LINE).cast(pl.Int64), **texts))
    for example in tally.examples:
        raise UserError(f"{example.file}, line {example.line}: {example.reason}. Save it again, as xlsx.")
    return pl.concat(frames)
