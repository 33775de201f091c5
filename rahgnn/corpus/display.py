"""Users' text, made safe and short enough for one line of a terminal."""

from collections.abc import Sequence

MOST_LISTED = 40


def printable(value: object, width: int = 60) -> str:
    text = str(value)
    shown = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text[:width])
    return shown + "…" * (len(text) > width)


def listed(values: Sequence[str]) -> str:
    more = f" and {len(values) - MOST_LISTED:,} more" if len(values) > MOST_LISTED else ""
    return (", ".join(printable(value, 40) for value in values[:MOST_LISTED]) or "(none)") + more
