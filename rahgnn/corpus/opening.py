"""From what the user named to pieces, looking only at the heads of files."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from rahgnn.corpus.formats.recognising import sources_in
from rahgnn.corpus.formats.source import reading
from rahgnn.corpus.headers import Naming, namings
from rahgnn.corpus.listing import File, files_at, tables_in
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.tables import TABLES, Table
from rahgnn.corpus.understanding import understand
from rahgnn.errors import UserError
from rahgnn.location import Location

S3_THREADS, LOCAL_THREADS = 32, 4
_NEEDED: tuple[Table, ...] = ("questions", "reviews")


@dataclass(frozen=True)
class Corpus:
    """`locations` are what the user named."""

    locations: list[Location]
    all_pieces: tuple[Piece, ...]

    def pieces(self, *tables: Table) -> list[Piece]:
        return [piece for table in tables for piece in self.all_pieces if piece.table == table]


def open_corpus(
    folder: str | None,
    files: Mapping[Table, str] = {},
    columns: Mapping[str, str] = {},
    no_answer: Sequence[str] = (),
) -> Corpus:
    """`files` win over the tables in `folder`. `columns` is such as {"reviews.text": "content"}."""
    naming = namings(columns)
    places = {table: Location.of(name) for table, name in files.items()}
    named = list(places.values())
    if folder:
        named.insert(0, Location.of(folder))
        places |= tables_in(named[0], [table for table in TABLES if table not in files])
    pieces: dict[object, Piece] = {}
    for table in TABLES:
        if table in places:
            for piece in _pieces_at(places[table], naming[table], tuple(no_answer)):
                # A data set that feeds several tables may also have been named for each of them.
                pieces.setdefault((piece.table, str(piece.source), piece.span), piece)
    fed = {piece.table for piece in pieces.values()}
    for table in _NEEDED:
        if table not in fed and table in places:
            raise UserError(f"{places[table]} is empty, so the corpus has no {table}. Check the export.")
        if table not in fed:
            where = f"{named[0]} has no file or folder named {table}" if folder else f"No {table} were named"
            raise UserError(f"{where}. Name a file with --{table}, or a folder of tables with --corpus.")
    return Corpus(named, tuple(pieces.values()))


def _pieces_at(place: Location, naming: Naming, no_answer: tuple[str, ...]) -> list[Piece]:
    with ThreadPoolExecutor(S3_THREADS if place.s3 else LOCAL_THREADS) as threads:
        by_file = threads.map(partial(_pieces_of, naming=naming, no_answer=no_answer), files_at(place))
        return [piece for pieces in by_file for piece in pieces]


def _pieces_of(file: File, naming: Naming, no_answer: tuple[str, ...]) -> list[Piece]:
    with reading(file):
        return [
            Piece(table, source, span, layout, naming, no_answer)
            for source in sources_in(file, naming)
            for table, layout in understand(source, naming).items()
            for span in source.spans()
        ]
