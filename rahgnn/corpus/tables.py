"""The four tables, as pieces give them."""

from typing import Literal, get_args

import polars as pl

Table = Literal["questions", "reviews", "attributes", "products"]
TABLES: tuple[Table, ...] = get_args(Table)

SCHEMAS: dict[Table, pl.Schema] = {
    # One row per answer. `read_questions` gathers them.
    "questions": pl.Schema(dict.fromkeys(("question_id", "product_id", "question", "answer", "split"), pl.String)),
    "reviews": pl.Schema({"product_id": pl.String, "review_id": pl.String, "text": pl.String, "rating": pl.Float32}),
    "attributes": pl.Schema(dict.fromkeys(("product_id", "key", "value"), pl.String)),
    "products": pl.Schema(dict.fromkeys(("product_id", "title", "category"), pl.String)),
}

REQUIRED: dict[Table, tuple[str, ...]] = {
    "questions": ("product_id", "question"),
    "reviews": ("product_id", "text"),
    "attributes": ("product_id", "key", "value"),
    "products": ("product_id",),
}

# Goes with each row from file to cleaning, to say where a skipped row is. The NUL keeps it apart from any header.
LINE = "\0line"
