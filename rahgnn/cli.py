"""The command line. Each verb imports what it needs when it runs, so that `--help` is quick."""

import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from rahgnn.errors import RunError, UserError
from rahgnn.presets import PRESETS

if TYPE_CHECKING:
    from rahgnn.pipeline.job import Job

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _options(*options: Decorator) -> Decorator:
    def add(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    if bad := [pair for pair in given if "=" not in pair]:
        raise click.BadParameter(f"{bad[0]} should be like reviews.text=content.")
    return dict(pair.split("=", 1) for pair in given) or None


_places = _options(
    click.option("--corpus", metavar="PATH", help="A folder or s3:// URI of tables.  [env: RAHGNN_CORPUS]"),
    click.option("--store", metavar="PATH", help="A folder or s3:// URI for models and answers.  [env: RAHGNN_STORE]"),
    *(
        click.option(f"--{table}", metavar="PATH", help=f"The {table} table: a file, folder or glob.")
        for table in ("questions", "reviews", "attributes", "products")
    ),
    click.option("--column", multiple=True, callback=_columns, metavar="TABLE.COLUMN=HEADER", help="Map a header."),
    click.option(
        "--no-answer",
        multiple=True,
        callback=lambda _, __, given: list(given) or None,
        metavar="TEXT",
        help="An answer that means 'not answered'.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else on standard output."),
)
_word_lists = _options(
    click.option("--dictionary", metavar="FILE", help="Chinese words to keep whole, one a line."),
    click.option("--stop-words", metavar="FILE", help="More words to ignore in questions, one a line."),
)
_training = _options(
    click.option("--model", metavar="NAME", help=f"{', '.join(PRESETS)}.  [default: rahgnn]"),
    click.option("--workers", type=int, help="Data-parallel workers.  [default: one for each GPU, or else machine]"),
    click.option("--seed", type=int, help="[default: 0]"),
    click.option("--max-steps", type=int, help="Stop after this many steps of 32 examples."),
    _word_lists,
)
_nightly = _options(
    click.option("--force", is_flag=True, help="Redo every graph and answer."),
    click.option("--allow-shrink", is_flag=True, help="Go on although the corpus, or the answered rows, shrank."),
)


@contextmanager
def _job(as_json: bool, flags: dict[str, Any]) -> Iterator["Job"]:
    from rahgnn.config import Config
    from rahgnn.pipeline.job import Job

    with Job(Config.load(**flags)) as job:
        if job.is_sample:
            click.echo(
                f"No corpus or store named: using the synthetic sample shop, and {job.config.store}", err=as_json
            )
        yield job


def _report(result: dict[str, Any], as_json: bool, lines: list[str] | None = None) -> None:
    from rahgnn import summaries

    summary = lines or getattr(summaries, click.get_current_context().command.name or "")(result)
    click.echo(json.dumps(result, ensure_ascii=False) if as_json else "\n".join(summary))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rahgnn")
def verbs() -> None:
    """Answer a shop's open product questions from its reviews and attributes.

    With no --corpus and no --store, a verb runs on a synthetic sample shop.
    """


@verbs.command()
@_options(_places, _training, _nightly)
def run(as_json: bool, force: bool, allow_shrink: bool, **flags: Any) -> None:
    """Train if the store has no model, then backfill."""
    from rahgnn.pipeline.backfill import backfill
    from rahgnn.pipeline.train import train

    with _job(as_json, flags) as job:
        trained = {} if job.store.models.current() else {"train": train(job)}
        result = backfill(job, force=force, allow_shrink=allow_shrink)
        _report(result | trained | {"steps": trained.get("train", {}).get("steps", 0)}, as_json)


@verbs.command()
@_places
def check(as_json: bool, **flags: Any) -> None:
    """Read the corpus and report what it holds."""
    from rahgnn.pipeline.inspect import check

    with _job(as_json, flags) as job:
        report = check(job)
        _report(report.to_json(), as_json, report.lines())


@verbs.command()
@_options(_places, _word_lists)
def prepare(as_json: bool, **flags: Any) -> None:
    """Pick each question's evidence and build its graph."""
    from rahgnn.pipeline.prepare import prepare

    with _job(as_json, flags) as job:
        _report(prepare(job), as_json)


@verbs.command()
@_options(_places, _training)
@click.option("--promote", is_flag=True, help="Make it the current model even if it scores worse.")
def train(as_json: bool, promote: bool, **flags: Any) -> None:
    """Train a model, resuming if it was cut off."""
    from rahgnn.pipeline.train import train

    with _job(as_json, flags) as job:
        _report(train(job, promote=promote), as_json)


@verbs.command()
@_options(_places, _nightly)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Try N questions, and publish nothing.")
def backfill(as_json: bool, force: bool, allow_shrink: bool, limit: int | None, **flags: Any) -> None:
    """Bring the answers up to date with the corpus and the current model."""
    from rahgnn.pipeline.backfill import backfill, trial

    with _job(as_json, flags) as job:
        _report(trial(job, limit) if limit else backfill(job, force=force, allow_shrink=allow_shrink), as_json)


@verbs.command()
@_places
@click.option("--model", metavar="ID", help="A model's id, or a name for its newest.  [default: the current one]")
@click.option("--split", type=click.Choice(["train", "validation", "test"]), default="test", show_default=True)
@click.option("--out", metavar="FILE", help="Also write the answers here, as Parquet.")
def evaluate(as_json: bool, model: str | None, split: str, out: str | None, **flags: Any) -> None:
    """Score a model against people's answers."""
    from rahgnn.pipeline.evaluate import evaluate

    with _job(as_json, flags) as job:
        _report(evaluate(job, model, split, out), as_json)


@verbs.command()
@click.argument("model")
@_places
def promote(as_json: bool, model: str, **flags: Any) -> None:
    """Make MODEL the current one. `status` lists them."""
    with _job(as_json, flags) as job:
        card = job.store.models.find(model)
        job.store.models.promote(card)
        _report({"model": card.id}, as_json, [f"{card.id} is the current model. The next backfill uses it."])


@verbs.command()
@_places
def status(as_json: bool, **flags: Any) -> None:
    """Show models, answers by status, and the last runs."""
    from rahgnn.pipeline.inspect import status

    with _job(as_json, flags) as job:
        _report(status(job), as_json)


def main(*verb: str) -> None:
    """The scripts in `jobs/` give their verb; the rest comes from the command line."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `ray job stop` releases the locks
    try:
        sys.exit(verbs.main([*verb, *sys.argv[1:]], "rahgnn", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        message, code = error.format_message(), 2
    except click.ClickException as error:
        message, code = f"rahgnn: {error.format_message()}", 2
    except click.Abort:
        message, code = "rahgnn: Stopped. The next run keeps what was finished.", 1
    except (UserError, RunError, PermissionError) as error:
        message, code = f"rahgnn: {error}", 1 if isinstance(error, RunError) else 2
    click.echo(message, err=True)
    sys.exit(code)
