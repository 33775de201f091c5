"""Whether the graph reasons: how often each system states the right fact where that takes two linked reviews.

python benchmarks/linked.py FOLDER [flags of rahgnn experiment]

It writes the synthetic sample shop at ten times its size, with only those questions, and trains `rahgnn-paper` and
`rag` on it. One answer in six is right by chance, and one in three for a system that names any feeling on the page.
"""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl

from rahgnn.sample.shop import PRODUCTS, make_shop


def main(folder: Path, *flags: str) -> None:
    shop = make_shop(10 * PRODUCTS)
    shop["questions"] = shop["questions"].filter(kind="linked")
    for name, table in shop.items():
        table.write_parquet(folder / f"corpus/{name}.parquet", mkdir=True)
    places = [f"--{name}={folder / name}" for name in ("corpus", "store")]
    command = [sys.executable, "-m", "rahgnn", "experiment", "--model=rahgnn-paper", "--model=rag", "--json"]
    out = json.loads(subprocess.run([*command, *places, *flags], stdout=subprocess.PIPE, check=True).stdout)["out"]
    rows = pl.read_parquet(f"{out}/answers/*.parquet").join(shop["questions"]["question_id", "fact"], on="question_id")
    right = pl.col("answer").str.contains(pl.col("fact"), literal=True).fill_null(False).mean()
    print(rows.group_by("system", "seed", "steps").agg(questions=pl.len(), right=right).sort("system", "seed"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
