"""Stops a truncated export, or a bad model, from wiping the answers."""

from rahgnn.errors import UserError

_HANDFUL = 9
_ADVICE = "Nothing was published. If this is meant, add --allow-shrink."


def refuse_smaller_corpus(last: dict[str, int], now: dict[str, int]) -> None:
    shrunk = [
        f"{count:,} {name}, down from {last[name]:,}"
        for name, count in now.items()
        if last.get(name, 0) - count > max(_HANDFUL, last.get(name, 0) / 10)
    ]
    if shrunk:
        raise UserError(f"The corpus has {'; '.join(shrunk)} at the last backfill. Is the export whole? {_ADVICE}")


def refuse_losing_answers(answered: int, still: int) -> None:
    """Of the rows that are `answered`, leaving out the questions that people have answered since."""
    if answered - still > max(_HANDFUL, answered / 2):
        raise UserError(f"Only {still:,} of {answered:,} answered rows would still be answered. {_ADVICE}")
