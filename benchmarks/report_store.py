"""Makes a large synthetic store, to time `rahgnn report` on, by repeating a small one's rows under new ids.

python benchmarks/report_store.py SMALL_STORE NEW_STORE [--answers 470000]

Repeats compress better than a shop's own rows would, so the files are smaller. What is decoded is the same size.
"""

import argparse

import numpy as np
import polars as pl
import pyarrow as pa

from rahgnn.location import Location
from rahgnn.store import Store
from rahgnn.store.answers import FILES, Published, file_of, read_answers
from rahgnn.store.graphs import shard_of

SHARDS = 1024  # as `prepare` chooses for 470,000 questions


def repeated(table: pa.Table, ids: pl.DataFrame) -> pa.Table:
    table = table.take(ids["source"].to_numpy())
    for name in ("question_id", "product_id"):
        table = table.set_column(table.schema.get_field_index(name), name, ids[name].to_arrow().cast(pa.string()))
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small")
    parser.add_argument("new")
    parser.add_argument("--answers", type=int, default=470_000)
    given = parser.parse_args()
    small, new = Store(Location.of(given.small)), Store(Location.of(given.new))
    drafts = pa.concat_tables(read_answers(small.files, number)[0] for number in range(FILES)).sort_by("question_id")
    graphs = small.graphs.find(pl.DataFrame(drafts)).sort_by("question_id")
    ids = pl.DataFrame({"source": np.arange(given.answers) % len(drafts)}).with_row_index()
    ids = ids.with_columns(question_id=pl.format("q{}", "index"), product_id=pl.format("p{}", "index"))
    with new.lock("store", "benchmark", print):
        for name in [*small.files.names("models"), *small.files.names("runs")]:
            new.files.write(name, small.files.read(name))
        new.catalogue.write(ids.select("product_id", title="product_id", category=pl.format("c{}", "source")))
        published = Published(new.files)
        for (number,), own in ids.group_by(file_of()):
            published.replace(number, repeated(drafts, own))
        for (shard,), own in ids.group_by(shard_of(SHARDS)):
            new.graphs.write(new.graphs.name(shard, SHARDS), repeated(graphs, own))


if __name__ == "__main__":
    main()
