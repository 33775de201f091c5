"""Marks the words that a text shares with a question or its answer, as the model's segmenter cuts them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from rahgnn.evidence.words import Segmenter

_READ, _LEAD = 4000, 40  # characters looked at, and kept before the first mark


class Stretch(NamedTuple):
    text: str
    mark: str  # "asked", "said", or empty


def marked(
    texts: Sequence[str], widths: Sequence[int], question: str, answer: str, segmenter: Segmenter
) -> list[list[Stretch]]:
    """Each text as stretches. One that is longer than its width is cut down to a part with its first mark."""
    every = pl.Series([question, answer, *texts]).str.head(_READ)
    word, text = pl.col("word"), pl.col("text")
    words = segmenter.table(every).with_columns(written=segmenter.table(every, as_written=True)["word"])
    mark = pl.coalesce(
        pl.when(segmenter.is_content(word) & word.is_in(word.filter(text == number).implode())).then(pl.lit(name))
        for number, name in enumerate(("asked", "said"))
    )
    by_text = words.select("text", "written", mark=mark.fill_null("")).rows_by_key("text")
    return [_stretches(whole, by_text.get(2 + at, []), widths[at]) for at, whole in enumerate(texts)]


def _stretches(text: str, words: Sequence[tuple[str, str]], width: int) -> list[Stretch]:
    marks, at = [""] * min(len(text), _READ + width), 0
    for written, mark in words:
        if (found := text.find(written, at)) >= 0:
            at = found + len(written)
            marks[found:at] = [mark] * len(written)
    first = next((at for at, mark in enumerate(marks) if mark), 0)
    start = max(0, min(first - _LEAD, len(text) - width))
    kept = zip(text[start : start + width], marks[start : start + width], strict=True)
    stretches = [Stretch("".join(c for c, _ in run), mark) for mark, run in groupby(kept, lambda pair: pair[1])]
    dots = [Stretch("…", "")]
    return dots * (start > 0) + stretches + dots * (start + width < len(text))
