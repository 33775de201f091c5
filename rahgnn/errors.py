"""The failures that a command reports in one line. Any other exception is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """The user's mistake: exit 2. The message names the file or setting, what is wrong and what to do."""


class RunError(Exception):
    """A run that could not finish, through no fault in its input: exit 1."""


@contextmanager
def needing_pretrained() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"A pretrained model needs {error.name}, on every machine: pip install '.[pretrained]'"
        ) from None
