"""Times reading and cleaning a corpus's reviews on one core, as a worker does.

POLARS_MAX_THREADS=1 python benchmarks/corpus_read.py CORPUS
"""

import argparse
import resource
import time

import polars as pl

from rahgnn.corpus import Tally, open_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    pieces = open_corpus(parser.parse_args().corpus).pieces("reviews")
    tally, start = Tally(), time.process_time()
    kept = sum(frame.height for piece in pieces for frame in piece.read(tally))
    each = (time.process_time() - start) / tally.rows["reviews"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{len(pieces)} pieces, {kept:,} reviews kept, skipped {dict(tally.skipped)}")
    print(f"{each * 1e9:.0f} ns a review, peak memory {peak} MB")
    if pieces[0].source.label == "Parquet":
        start = time.process_time()
        rows = sum(pl.read_parquet(file).height for file in {str(piece.source) for piece in pieces})
        print(f"{(time.process_time() - start) / rows * 1e9:.0f} ns a review for polars.read_parquet alone")


if __name__ == "__main__":
    main()
