"""`experiments/`: a folder for each corpus and budget, with a file for each finished run."""

from dataclasses import dataclass

import polars as pl

from rahgnn.store.files import Files, in_threads, parquet
from rahgnn.store.training import TrainingRun

_WORK, _KEY = "experiments/work", "rating-key.parquet"


@dataclass(frozen=True)
class Experiment:
    files: Files
    key: str

    @property
    def folder(self) -> str:
        return f"experiments/{self.key}"

    def work(self, name: str) -> TrainingRun:
        return TrainingRun(self.files, f"{self.key}/{name}", _WORK)

    def clear_work(self, *, own: bool) -> None:
        """That of other experiments, which were cut off, and perhaps this one's."""
        mine = f"{_WORK}/{self.key}/"
        # First the notes that say a copy is whole, so that what a crash leaves is not taken for one.
        self.files.clear(_WORK, keep=lambda name: not name.endswith(".json") or (name.startswith(mine) and not own))
        self.files.clear(_WORK, keep=lambda name: name.startswith(mine) and not own)

    def finished(self) -> set[str]:
        return {name.rpartition("/")[2].removesuffix(".parquet") for name in self.files.names(f"{self.folder}/answers")}

    def add(self, run: str, answers: pl.DataFrame) -> None:
        self.files.write(f"{self.folder}/answers/{run}.parquet", parquet(answers.to_arrow()))

    def answers(self) -> pl.DataFrame:
        return pl.concat(map(pl.read_parquet, in_threads(self.files.read, self.files.names(f"{self.folder}/answers"))))

    def keep_rating_key(self, items: pl.DataFrame) -> None:
        key = items.select("item", "system", experiment=pl.lit(self.key))
        self.files.write(f"{self.folder}/{_KEY}", parquet(key.to_arrow()))


def rating_keys(files: Files) -> list[pl.DataFrame]:
    """Of every experiment: (item, system, experiment)."""
    return [pl.read_parquet(files.read(name)) for name in files.names("experiments") if name.endswith(_KEY)]
