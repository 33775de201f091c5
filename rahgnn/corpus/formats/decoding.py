"""Bytes to UTF-8."""

import codecs
import re

import polars as pl

# Stands for bytes that the encoding does not have. Real text holds U+FFFD now and then, and a NUL is quick to find.
UNDECODABLE = "\0\uffff"
_MARK = "rahgnn.mark"
codecs.register_error(_MARK, lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]

_UTF8 = ("ascii", "utf-8", "utf-8-sig")
_OTHERS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp1252")
# Nearly any bytes are valid cp1252, so a damaged Chinese file would pass for it, with next to no confidence.
_LEAST_CONFIDENCE = 0.005
# Says nothing of the encoding, and would outvote a few Chinese rows among many English ones.
# It is cut in pairs of bytes, for the sake of UTF-16.
_ASCII_STRETCH = re.compile(rb"([ -~]{4})(?:[\t-~]{2}){4,}([ -~]{4})")


def encoding_of(head: bytes) -> str:
    import chardet

    sample = _ASCII_STRETCH.sub(rb"\1  \2", head)
    found = chardet.detect(
        sample,
        max_bytes=len(sample) or 1,
        include_encodings=_UTF8 + _OTHERS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if found["encoding"] == "cp1252" and found["confidence"] < _LEAST_CONFIDENCE:
        return "utf-8"
    return found["encoding"] if found["encoding"] in _OTHERS else "utf-8"


def decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)(_MARK)


def valid_utf8(data: bytes) -> bytes:
    try:
        pl.Series([data]).cast(pl.String)  # Twenty times as fast as decoding.
    except pl.exceptions.ComputeError:
        return data.decode("utf-8", _MARK).encode()
    return data
