"""Graphs on the store, in shards by product. Each file says what it holds, so a crash between two harms nothing."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rahgnn.errors import RunError
from rahgnn.graph_table import GRAPHS
from rahgnn.hashing import stable_hash
from rahgnn.store.files import Files, in_threads, parquet

GROUP_ROWS = 128
_INDEX = pl.Schema(
    {
        "question_id": pl.String(),
        "fingerprint": pl.UInt64(),
        "related": pl.Boolean(),
        "nodes": pl.UInt32(),
        "file": pl.String(),
        "row": pl.UInt32(),
        "group": pl.UInt32(),
    }
)


def _only(graphs: pa.Table, questions: list[str]) -> pa.Table:
    return graphs.filter(pc.is_in(graphs["question_id"], pa.array(questions))).cast(GRAPHS)


def shard_of(shards: int) -> pl.Expr:
    return stable_hash("product_id") % shards


@dataclass(frozen=True)
class Graphs:
    files: Files
    folder: str

    def name(self, shard: int, shards: int) -> str:
        return f"{self.folder}/{shard:05}-of-{shards:05}.parquet"

    def index(self) -> pl.DataFrame:
        """question_id, fingerprint, related, the number of nodes, and the file, row and row group of every graph."""
        return pl.concat([_INDEX.to_frame(), *in_threads(self._index_of, self.files.names(self.folder))])

    def _index_of(self, name: str) -> pl.DataFrame:
        with self.files.open_table(name) as file:
            table = file.read(["question_id", "fingerprint", "related", "nodes.list.element.score"])
        sizes = pl.Series(pc.list_value_length(table["nodes"]))
        frame = pl.DataFrame(table.drop_columns("nodes"))
        frame = frame.with_columns(nodes=sizes, file=pl.lit(name), row=pl.int_range(pl.len()))
        return frame.with_columns(group=pl.col("row") // GROUP_ROWS).cast(_INDEX)

    def read(self, name: str, questions: list[str], group: int | None = None) -> pa.Table:
        if not questions:
            return GRAPHS.empty_table()
        if group is None:
            table = self.files.read_table(name)
        else:
            with self.files.open_table(name) as file:
                table = file.read_row_group(group)
        return _only(table, questions)

    def find(self, questions: pl.DataFrame) -> pa.Table:
        """The graphs that there are of a few questions(question_id, product_id), without reading the index."""
        names = set(self.files.names(self.folder))
        wanted = [
            (name, ids)
            for shards in {int(name.removesuffix(".parquet").rpartition("-")[2]) for name in names}
            for shard, ids in questions.group_by(shard_of(shards)).agg("question_id").rows()
            if (name := self.name(shard, shards)) in names
        ]
        return pa.concat_tables([GRAPHS.empty_table(), *in_threads(lambda one: self._find_in(*one), wanted)])

    def _find_in(self, name: str, questions: list[str]) -> pa.Table:
        try:
            with self.files.open_table(name) as file:
                held = pc.is_in(file.read(["question_id"])["question_id"], pa.array(questions))
                groups = {row // GROUP_ROWS for row in pc.indices_nonzero(held).to_pylist()}
                return _only(file.read_row_groups(sorted(groups)), questions)
        except (RunError, pa.ArrowInvalid):  # the reader holds no lock, so a run may be replacing the file
            return GRAPHS.empty_table()

    def write(self, name: str, graphs: pa.Table) -> None:
        # A product's questions lie together, so that a batch reads the reviews that they share once.
        order = [("product_id", "ascending"), ("question_id", "ascending")]
        self.files.write(name, parquet(graphs.sort_by(order), GROUP_ROWS))
