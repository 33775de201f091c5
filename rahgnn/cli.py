"""The command line. Each verb is a function of `rahgnn.api`, with a flag for each argument."""

import json
import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import click

from rahgnn import api
from rahgnn.errors import RunError, UserError
from rahgnn.experiments.design import TABLES
from rahgnn.presets import BACKBONE, PRECISION, PRESETS, RERANKER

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
_learning = _options(
    click.option("--backbone", metavar="NAME", help=f"A pretrained model's hub id or folder.  [default: {BACKBONE}]"),
    click.option("--reranker", metavar="NAME", help=f"What picks its evidence, or none.  [default: {RERANKER}]"),
    click.option("--seed", type=int, help="[default: 0]"),
    click.option("--max-steps", type=int, help="Stop after this many steps of 32 examples."),
    _word_lists,
)
_training = _options(
    click.option("--model", metavar="NAME", help=f"{', '.join(PRESETS)}.  [default: rahgnn]"),
    click.option("--precision", type=float, help=f"How often `answered` should be right.  [default: {PRECISION}]"),
    click.option("--workers", type=int, help="Data-parallel workers.  [default: one for each GPU, or else machine]"),
    _learning,
)
_split = click.option("--split", type=click.Choice(["train", "validation", "test"]), default="test", show_default=True)
_nightly = _options(
    click.option("--force", is_flag=True, help="Redo every graph and answer."),
    click.option("--allow-shrink", is_flag=True, help="Go on although the corpus, or the answered rows, shrank."),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rahgnn")
def verbs() -> None:
    """Answer a shop's open product questions from its reviews and attributes.

    With no --corpus and no --store, a verb runs on a synthetic sample shop.
    """


def _verb(function: Callable[..., api.Result], *options: Decorator) -> None:
    """A command that hands its flags to the function of that name, whose docstring is its help."""

    def command(as_json: bool, **flags: Any) -> None:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            result = function(**flags)
        click.echo(json.dumps(result, ensure_ascii=False) if as_json else str(result))

    verbs.command(function.__name__, help=function.__doc__)(_options(*options, _places)(command))


_verb(api.run, _training, _nightly)
_verb(api.check)
_verb(api.prepare, _word_lists)
_verb(
    api.train,
    _training,
    click.option("--promote", is_flag=True, help="Make it the current model even if it scores worse."),
)
_verb(api.backfill, _nightly, click.option("--limit", type=int, metavar="N", help="Try N questions; publish nothing."))
_verb(
    api.evaluate,
    click.option("--model", metavar="ID", help="A model's id, or a name for its newest.  [default: the current one]"),
    _split,
    click.option("--out", metavar="FILE", help="Also write the answers here, as Parquet."),
)
_verb(
    api.experiment,
    click.option("--table", "tables", multiple=True, metavar="NAME", help=f"{', '.join(TABLES)}.  [default: all]"),
    click.option(
        "--model", "models", multiple=True, metavar="NAME", help="A system, as for train. Repeat it for more."
    ),
    click.option("--seeds", metavar="N", default=1, show_default=True, help="Runs of each system, from --seed up."),
    click.option("--hidden", type=int, metavar="N", help="Hidden size; embeddings have half.  [default: 512]"),
    click.option("--vocabulary", type=int, metavar="N", help="The most words.  [default: 30000]"),
    click.option("--adamw", is_flag=True, help="Train with AdamW, which learns in far fewer steps than Adagrad."),
    click.option("--patience", type=int, metavar="N", help="Validations with no gain that end a run.  [default: 3]"),
    click.option("--workers", type=int, help="Systems at once.  [default: one for each GPU, or else CPU]"),
    _split,
    click.option("--out", metavar="FOLDER", help="Also write the results here."),
    _learning,
)
_verb(api.ratings, click.argument("sheets", nargs=-1, required=True))
_verb(
    api.ask,
    click.argument("question"),
    click.option("--product", required=True, metavar="ID", help="The product that the question is about."),
)
_verb(
    api.report,
    click.option("--out", metavar="FILE", default=api.REPORT_FILE, show_default=True, help="A file or s3:// URI."),
    click.option("--sample", metavar="N", default=api.REPORT_SAMPLE, show_default=True, help="Answers to list."),
)
_verb(api.promote, click.argument("model"))
_verb(api.status)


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
