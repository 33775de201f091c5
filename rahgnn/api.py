"""The verbs as functions. The command line calls these.

`settings` are the keys of `rahgnn.toml`, and win over it and the environment as flags do. Each function imports what
it needs when it runs, so that `import rahgnn` and `--help` are quick.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rahgnn import summaries
from rahgnn.errors import UserError

if TYPE_CHECKING:
    from rahgnn.pipeline.job import Job

REPORT_FILE, REPORT_SAMPLE = "report.html", 120
_FEWEST_WORDS = 10

Place = str | os.PathLike[str]


class Result(dict[str, Any]):
    """The object that `--json` prints. `str` gives what the command prints without it."""

    lines: list[str]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def _result(values: dict[str, Any], summary: Callable[[dict[str, Any]], list[str]]) -> Result:
    result = Result(values)
    result.lines = summary(values)
    return result


@contextmanager
def _job(settings: dict[str, Any]) -> Iterator["Job"]:
    from rahgnn.config import Config
    from rahgnn.pipeline.job import Job

    with Job(Config.load(**settings)) as job:
        if job.is_sample:
            print(f"No corpus or store named: using the synthetic sample shop, and {job.config.store}", flush=True)
        yield job


def run(*, force: bool = False, allow_shrink: bool = False, **settings: Any) -> Result:
    """Train if the store has no model, then backfill."""
    from rahgnn.pipeline.backfill import backfill
    from rahgnn.pipeline.train import train

    with _job(settings) as job:
        trained = {} if job.store.models.current() else {"train": train(job)}
        night = backfill(job, force=force, allow_shrink=allow_shrink)
    return _result(night | trained | {"steps": trained.get("train", {}).get("steps", 0)}, summaries.run)


def check(**settings: Any) -> Result:
    """Read the corpus and report what it holds."""
    from rahgnn.pipeline.inspect import check

    with _job(settings) as job:
        found = check(job)
    return _result(found.to_json(), lambda _: found.lines())


def prepare(**settings: Any) -> Result:
    """Pick each question's evidence and build its graph."""
    from rahgnn.pipeline.prepare import prepare

    with _job(settings) as job:
        return _result(prepare(job), summaries.prepare)


def train(*, promote: bool = False, **settings: Any) -> Result:
    """Train a model, resuming if it was cut off."""
    from rahgnn.pipeline.train import train

    with _job(settings) as job:
        return _result(train(job, promote=promote), summaries.train)


def backfill(*, force: bool = False, allow_shrink: bool = False, limit: int | None = None, **settings: Any) -> Result:
    """Bring the answers up to date with the corpus and model."""
    from rahgnn.pipeline.backfill import backfill, trial

    _refuse_below(1, "limit", limit)
    with _job(settings) as job:
        night = trial(job, limit) if limit else backfill(job, force=force, allow_shrink=allow_shrink)
    return _result(night, summaries.backfill)


def evaluate(*, model: str | None = None, split: str = "test", out: Place | None = None, **settings: Any) -> Result:
    """Score a model against people's answers."""
    from rahgnn.pipeline.evaluate import evaluate

    with _job(settings) as job:
        return _result(evaluate(job, model, split, os.fspath(out) if out else None), summaries.evaluate)


def experiment(
    *,
    tables: Sequence[str] = (),
    models: Sequence[str] = (),
    seeds: int = 1,
    hidden: int | None = None,
    vocabulary: int | None = None,
    adamw: bool = False,
    patience: int | None = None,
    split: str = "test",
    out: Place | None = None,
    **settings: Any,
) -> Result:
    """Train and compare several systems: the papers' tables."""
    from rahgnn.experiments.design import Budget
    from rahgnn.pipeline.experiment import experiment

    if "model" in settings:
        raise UserError("An experiment compares several systems. Name them in a list, as models=[...].")
    for name, count in (("seeds", seeds), ("hidden", hidden), ("patience", patience)):
        _refuse_below(1, name, count)
    _refuse_below(_FEWEST_WORDS, "vocabulary", vocabulary)
    with _job(settings) as job:
        budget = Budget(job.config.max_steps, hidden, vocabulary, adamw, patience)
        found = experiment(job, tables, models, seeds, budget, split, os.fspath(out) if out else None)
    return _result(found, summaries.experiment)


def ratings(sheets: Sequence[Place], **settings: Any) -> Result:
    """Sum up an experiment's rating sheets that people have filled in."""
    from rahgnn.pipeline.write_up import ratings

    with _job(settings) as job:
        return _result(ratings(job, [os.fspath(sheet) for sheet in sheets]), summaries.ratings)


def ask(question: str, *, product: str, **settings: Any) -> Result:
    """Answer one question about a product, without starting Ray."""
    from rahgnn.pipeline.ask import ask

    with _job(settings) as job:
        return _result(ask(job, product, question), summaries.ask)


def report(*, out: Place = REPORT_FILE, sample: int = REPORT_SAMPLE, **settings: Any) -> Result:
    """Write one HTML page on the store."""
    from rahgnn.pipeline.inspect import report

    _refuse_below(1, "sample", sample)
    with _job(settings) as job:
        return _result(report(job, os.fspath(out), sample), summaries.report)


def promote(model: str, **settings: Any) -> Result:
    """Make a model the current one."""
    with _job(settings) as job:
        card = job.store.models.find(model)
        job.store.models.promote(card)
    return _result({"model": card.id}, summaries.promote)


def status(**settings: Any) -> Result:
    """Show models, answers by status, and the last runs."""
    from rahgnn.pipeline.inspect import status

    with _job(settings) as job:
        return _result(status(job), summaries.status)


def _refuse_below(least: int, name: str, count: int | None) -> None:
    if count is not None and count < least:
        raise UserError(f"--{name} is {count}. Give {least} or more.")
