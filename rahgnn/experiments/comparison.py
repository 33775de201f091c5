"""Scores every finished run, and sums them up by system."""

from functools import cached_property

import numpy as np
import polars as pl

from rahgnn.evaluation.metrics import answer_counts
from rahgnn.evaluation.scoring import Scorer
from rahgnn.evaluation.significance import paired_bootstrap, paired_t_test

_RUN = ["system", "seed", "parameters", "steps", "seconds", "diverged"]


class Comparison:
    def __init__(self, answers: pl.DataFrame, scorer: Scorer) -> None:
        """`answers` has question_id, answer and the `_RUN` that wrote it. A run that diverged has no answers."""
        self.scorer, self._counts = scorer, dict[str, list[np.ndarray]]()
        by_run = sorted(answers.partition_by(_RUN, as_dict=True).items())
        self._runs = [(dict(zip(_RUN, run, strict=True)), scorer.answers_in(rows)) for run, rows in by_run]

    @cached_property
    def runs(self) -> pl.DataFrame:
        return pl.DataFrame([run | self.scorer.scores(answers) for run, answers in self._runs])

    @cached_property
    def systems(self) -> pl.DataFrame:
        """Means over seeds, and as `spread` the standard deviation of BLEU."""
        return self.runs.group_by("system", maintain_order=True).agg(
            pl.col("seed").alias("seeds"),
            pl.col("diverged").sum(),
            pl.exclude("seed", "diverged").mean(),
            spread=pl.col("bleu").std(),
        )

    def categories(self, systems: list[str]) -> pl.DataFrame:
        """Means over seeds. No rows if no product has a category."""
        runs = [(run["system"], answers) for run, answers in self._runs if run["system"] in systems]
        rows = [{"system": system} | row for system, answers in runs for row in self.scorer.by_category(answers)]
        if not rows:
            return pl.DataFrame()
        return pl.DataFrame(rows).group_by("category", "questions", "system", maintain_order=True).mean()

    def p_values(self, one: str, other: str) -> tuple[float, float]:
        """Of the t-test, and of the bootstrap."""
        by_answer, counts = zip(self._counts_of(one), self._counts_of(other), strict=True)
        return paired_t_test(*by_answer), paired_bootstrap(*counts)

    def _counts_of(self, system: str) -> list[np.ndarray]:
        if system not in self._counts:
            own = (answers for run, answers in self._runs if run["system"] == system)
            seeds = [answer_counts(answers, self.scorer.references) for answers in own]
            self._counts[system] = [np.stack(part) for part in zip(*seeds, strict=True)]
        return self._counts[system]
