"""Copies a Parquet corpus with its reviews as one CSV file, in which many cells hold line breaks and quotes.

python benchmarks/corpus_to_csv.py PARQUET_CORPUS NEW_FOLDER
"""

import argparse
import shutil
from pathlib import Path

import polars as pl


def with_line_breaks(reviews: pl.DataFrame) -> pl.DataFrame:
    """Changes only punctuation, so that the words and the work on them stay the same."""
    return reviews.with_columns(pl.col("text").str.replace_all("。", "。\n").str.replace("！", '",'))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    shutil.copytree(args.corpus, args.out, ignore=shutil.ignore_patterns("reviews*"))
    with (args.out / "reviews.csv").open("wb") as out:
        for part in sorted([*args.corpus.glob("reviews.parquet"), *args.corpus.glob("reviews/*.parquet")]):
            with_line_breaks(pl.read_parquet(part)).write_csv(out, include_header=not out.tell())


if __name__ == "__main__":
    main()
