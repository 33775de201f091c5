"""Bytes to UTF-8."""

import codecs

import polars as pl

# Stands for bytes that the encoding does not have. Real text holds U+FFFD now and then, but never this noncharacter.
UNDECODABLE = "\uffff"
_MARK = "rahgnn.mark"
codecs.register_error(_MARK, lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]

_UTF8 = ("ascii", "utf-8", "utf-8-sig")
_ENCODINGS = (*_UTF8, "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp1252")


def encoding_of(head: bytes) -> str | None:
    """None if it is not text."""
    import chardet

    found = chardet.detect(
        head, max_bytes=len(head) or 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    return "utf-8" if found["encoding"] in _UTF8 else found["encoding"]


def decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)(_MARK)


def valid_utf8(data: bytes) -> bytes:
    try:
        pl.Series([data]).cast(pl.String)  # Twenty times as fast as decoding.
    except pl.exceptions.ComputeError:
        return data.decode("utf-8", _MARK).encode()
    return data
