"""Graphs on the store, in shards by product. Each file says what it holds, so a crash between two harms nothing."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rahgnn.graph_table import GRAPHS
from rahgnn.store.files import Files, in_threads, parquet

GROUP_ROWS = 128  # a row group, which is also what an inference actor is given at once
_INDEX = pl.Schema(
    {
        "question_id": pl.String(),
        "fingerprint": pl.UInt64(),
        "related": pl.Boolean(),
        "nodes": pl.UInt32(),
        "file": pl.String(),
        "group": pl.UInt32(),
    }
)


@dataclass(frozen=True)
class Graphs:
    files: Files
    folder: str

    def name(self, shard: int, shards: int) -> str:
        return f"{self.folder}/{shard:05}-of-{shards:05}.parquet"

    def index(self) -> pl.DataFrame:
        """question_id, fingerprint, related, the number of nodes, and the file and row group of every graph."""
        return pl.concat([_INDEX.to_frame(), *in_threads(self._index_of, self.files.names(self.folder))])

    def _index_of(self, name: str) -> pl.DataFrame:
        with self.files.open_table(name) as file:
            table = file.read(["question_id", "fingerprint", "related", "nodes.list.element.score"])
        sizes = pl.Series(pc.list_value_length(table["nodes"]))
        frame = pl.DataFrame(table.drop_columns("nodes"))
        frame = frame.with_columns(nodes=sizes, file=pl.lit(name), group=pl.int_range(pl.len()) // GROUP_ROWS)
        return frame.cast(_INDEX)

    def read(self, name: str, questions: list[str], group: int | None = None) -> pa.Table:
        if not questions:
            return GRAPHS.empty_table()
        if group is None:
            table = self.files.read_table(name)
        else:
            with self.files.open_table(name) as file:
                table = file.read_row_group(group)
        return table.filter(pc.is_in(table["question_id"], pa.array(questions))).cast(GRAPHS)

    def write(self, name: str, graphs: pa.Table) -> None:
        # A product's questions lie together, so that a batch reads the reviews that they share once.
        order = [("product_id", "ascending"), ("question_id", "ascending")]
        self.files.write(name, parquet(graphs.sort_by(order), GROUP_ROWS))
