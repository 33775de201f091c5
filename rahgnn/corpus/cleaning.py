"""Texts and ids as they were meant. Cheap scans pick out the few that need work."""

import html
from collections.abc import Callable

import polars as pl

from rahgnn.corpus.formats.decoding import UNDECODABLE

# What databases, pandas and spreadsheets write for a missing value.
NULL_WORDS = ("", "null", "NULL", "Null", "nan", "NaN", "\\N", "#N/A", "N/A", "n/a", "<NA>")
NO_REVIEW = (
    "此用户未填写评价内容",
    "此用户没有填写评价",
    "此用户没有填写评论",
    "此用户未及时填写评价内容，系统默认评价",
    "此用户未及时填写评价内容，系统默认好评",
    "您没有填写内容，默认好评",
    "用户未点评，系统默认好评",
    "评价方未及时做出评价,系统默认好评",
    "评价方未及时做出评价，系统默认好评",
    "系统默认好评",
)
NO_ANSWER = (
    *("无回答", "暂无回答", "暂无回复", "暂无答案", "未回答", "暂无人回答", "还没有人回答", "-", "--", "—"),
    *("no answer", "no answers", "no answer yet", "no answers yet", "not answered", "unanswered"),
)
RUINED_ID = "\0ruined"

_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"
_ENTITY = r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});"
_ATTRIBUTES = r"(\s+[\w:-]+\s*=[^<>]*)?\s*/?>"
_BREAK = rf"(?i)\r*\n|\r|[ \t]*(</?(br|p|div|li|ul|ol|tr|h[1-6]){_ATTRIBUTES}[ \t]*)+"
_MARKUP = rf"(?i)\x00|</?(a|b|i|u|em|strong|span|font|img|input|sup|sub|table|tbody){_ATTRIBUTES}"
_TIMES_ESCAPED = 3


def clean_text(texts: pl.Series) -> pl.Series:
    """Trimmed, without HTML, with `\\n` for every line break. A text with undecodable bytes becomes `UNDECODABLE`."""
    return _mend(texts.str.strip_chars(), r"[&<\r\x00]", _without_markup)


def clean_id(ids: pl.Series) -> pl.Series:
    """Without spaces or a spreadsheet's marks: `="007"`, `'007`, `7.0`, `7,000`. `1.2E+15` is `RUINED_ID`."""
    return _mend(ids, r"[\s.,'=+\ufeff\u200b\x00]", _without_wrapping)


def clean_rating(ratings: pl.Series) -> pl.Series:
    """The number in `5`, `4,5`, `star5` or `4.0 out of 5 stars`."""
    numbers = ratings.cast(pl.Float32, strict=False)
    if numbers.null_count() > ratings.null_count():
        spelt = ratings.drop_nulls().unique()
        first = spelt.str.normalize("NFKC").str.extract(r"^[\p{L} ]*(\d+([.,]\d+)?)").str.replace(",", ".")
        known = first.cast(pl.Float32, strict=False)
        numbers = numbers.fill_null(ratings.replace_strict(spelt, known, default=None, return_dtype=pl.Float32))
    return numbers.set(~numbers.is_finite(), None)


def _mend(texts: pl.Series, signs: str, repair: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`signs` is a class of a few characters, which is searched ten times as fast as `contains_any` would."""
    odd = texts.str.contains(signs).arg_true()
    if odd.is_empty():
        return texts
    picked = texts.gather(odd)
    damaged = picked.str.contains(UNDECODABLE, literal=True).arg_true()
    return texts.scatter(odd, repair(picked).str.strip_chars().scatter(damaged, UNDECODABLE))


def _without_markup(texts: pl.Series) -> pl.Series:
    for _ in range(_TIMES_ESCAPED):
        entities = texts.str.extract_all(_ENTITY).explode().drop_nulls().unique()
        # html.unescape also takes `&copy` out of `&copyright;`, which leaves the semicolon behind.
        meant = {e: text for e in entities if len(text := html.unescape(e)) <= 2 and text[1:] != ";"}
        if not meant:
            break
        texts = texts.str.replace_many(list(meant), [text.replace("\xa0", " ") for text in meant.values()])
    return texts.str.replace_all(_MARKUP, "").str.replace_all(_BREAK, "\n")


def _without_wrapping(ids: pl.Series) -> pl.Series:
    bare = ids.str.replace_all("[\ufeff\u200b\0]", "").str.strip_chars()
    grouped = bare.str.contains(r"^[1-9]\d{0,2}([,\xa0\u202f]\d{3})+$")
    bare = bare.str.replace_all(r"\D", "").zip_with(grouped, bare)
    return bare.str.replace(r"""^(?:="(.*)"|'(\d+)|(\d+)\.0+)$""", "${1}${2}${3}").str.replace(_ROUNDED, RUINED_ID)
