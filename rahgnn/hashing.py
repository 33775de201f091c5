"""The hash behind ids, splits, files and fingerprints. Unlike polars' own, it is the same in every release."""

import polars as pl
import polars_hash


def stable_hash(*parts: pl.Expr | str) -> pl.Expr:
    """XXH3-64 of the parts' UTF-8 text, joined by U+001F. A string names a column."""
    texts = [(pl.col(part) if isinstance(part, str) else part).cast(pl.String) for part in parts]
    joined = pl.concat_str([text.fill_null("") for text in texts], separator="\x1f") if texts[1:] else texts[0]
    return polars_hash.NonCryptographicHashingNameSpace(joined).xxh3_64()


def derived_id(text: str) -> pl.Expr:
    """The id of a question or review that has none: the hash of its product and text, in decimal, after an `h`."""
    return "h" + stable_hash("product_id", text).cast(pl.String)
