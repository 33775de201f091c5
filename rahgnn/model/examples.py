"""The order of training examples: a function of the seed and the step, whatever the number of workers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count

import numpy as np
import pyarrow as pa

from rahgnn.presets import STEP_EXAMPLES

_FILES_AT_ONCE = 8


def steps_from(first: int, files: Mapping[str, int], read: Callable[[str], pa.Table], seed: int) -> Iterator[pa.Table]:
    """The examples of each step from `first` on, for ever. `files` gives each file's number of rows.

    An epoch shuffles the files, then the rows of a few files at a time, so memory does not grow with the corpus.
    """

    @lru_cache(maxsize=1)
    def window(names: tuple[str, ...]) -> pa.Table:
        return pa.concat_tables(map(read, names)).combine_chunks()

    step = 0
    for epoch in count():
        random = np.random.default_rng([seed, epoch])
        shuffled = random.permutation(sorted(files)).tolist()
        for at in range(0, len(shuffled), _FILES_AT_ONCE):
            names = tuple(sorted(shuffled[at : at + _FILES_AT_ONCE]))
            rows = random.permutation(sum(files[name] for name in names))
            for chosen in np.resize(rows, (-(-len(rows) // STEP_EXAMPLES), STEP_EXAMPLES)):
                if step >= first:
                    yield window(names).take(chosen)
                step += 1


def in_batches(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    return (table.slice(at, STEP_EXAMPLES) for table in tables for at in range(0, len(table), STEP_EXAMPLES))
