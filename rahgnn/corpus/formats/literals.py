"""One JSON value or Python literal. Nothing in it is ever run."""

import ast
import json
import threading
import warnings
from typing import Any

from rahgnn.corpus.limits import MAX_LITERAL_BYTES, MAX_NESTING
from rahgnn.corpus.tally import Reason

# Numbers stay as they are written, so that a long id keeps its digits. Raw tabs and line breaks in strings pass.
JSON = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=lambda _: None)
# Neither the parser nor the warning filters are safe across threads.
_ONE_AT_A_TIME = threading.Lock()


def parse_literal(text: str) -> Any:
    """The value, or the Reason why there is none."""
    try:
        value = JSON.decode(text)
    except RecursionError:
        return Reason.DEEP
    except ValueError:
        value = _python_literal(text)
    return (
        Reason.DEEP if text.count("[") + text.count("{") + text.count("(") > MAX_NESTING and too_deep(value) else value
    )


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nested = [item for item in level if isinstance(item, dict | list | tuple | set)]
        if not nested:
            return False
        level = [inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)]
    return True


def _python_literal(text: str) -> Any:
    if len(text) > MAX_LITERAL_BYTES:
        return Reason.LONG_LITERAL
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    except SyntaxError as error:
        return Reason.DEEP if "too many nested" in error.msg else Reason.NOT_A_RECORD
    except (ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        return Reason.NOT_A_RECORD
