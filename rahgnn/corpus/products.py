"""The rows of some products only."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rahgnn.corpus.cells import as_text
from rahgnn.corpus.cleaning import clean_id
from rahgnn.corpus.formats.parquet import Parquet
from rahgnn.corpus.formats.source import frame_of, reading
from rahgnn.corpus.formats.streams import seekable
from rahgnn.corpus.layouts import Plain, Wide
from rahgnn.corpus.opening import LOCAL_THREADS, S3_THREADS, Corpus
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.tables import SCHEMAS, Table
from rahgnn.corpus.tally import Tally


def rows_in(products: pl.Series, piece: Piece) -> pl.DataFrame:
    """The piece's clean rows on these products."""
    frames = (rows.filter(pl.col("product_id").is_in(products.implode())) for rows in piece.read(Tally()))
    return pl.concat([SCHEMAS[piece.table].to_frame(), *frames])


def rows_of(product: str, corpus: Corpus, table: Table) -> pl.DataFrame:
    """One product's clean rows, reading as little else as the files allow."""
    with ThreadPoolExecutor(S3_THREADS if any(place.s3 for place in corpus.locations) else LOCAL_THREADS) as threads:
        narrowed = threads.map(lambda piece: list(_narrowed(piece, product)), corpus.pieces(table))
        frames = threads.map(partial(rows_in, pl.Series([product])), [part for parts in narrowed for part in parts])
        return pl.concat([SCHEMAS[table].to_frame(), *frames])


def _narrowed(piece: Piece, product: str) -> Iterator[Piece]:
    """The parts of a piece that may hold the product: in Parquet, the row groups whose ids have it.

    A row group's minimum and maximum would be cheaper still, but they are of the ids as written, before cleaning.
    """
    source, header = piece.source, dict(piece.layout.columns).get("product_id")
    partitions = dict(source.file.partitions)

    def holds(ids: pl.Series) -> bool:
        return product in clean_id(as_text(ids))

    if header is None or not isinstance(piece.layout, Plain | Wide):
        yield piece
    elif header in partitions:
        if holds(pl.Series([partitions[header]], dtype=pl.String)):
            yield piece
    elif isinstance(source, Parquet) and not source.packed:
        with reading(source.file), seekable(source.file, source.packed) as stream:
            file = pq.ParquetFile(stream, read_dictionary=[header])
            for group in range(piece.span.start, piece.span.end):
                ids = file.read_row_group(group, [header], use_threads=False)[header]
                if holds(frame_of(pa.table({header: _distinct(ids)}), 1)[header]):
                    yield replace(piece, span=piece.span._replace(start=group, end=group + 1))
    else:
        yield piece


def _distinct(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text ids are stored as a dictionary, which already lists them."""
    if pa.types.is_dictionary(ids.type):
        return pa.chunked_array([chunk.dictionary for chunk in ids.chunks], ids.type.value_type)
    return pa.chunked_array([ids.unique()])
