"""The field's published data sets, most of which hold several tables in one file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from rahgnn.corpus.cells import as_text, pairs_in, text_column, unpacked
from rahgnn.corpus.headers import plain
from rahgnn.corpus.layouts import Layout, Plain, Wide, reviews_in, spread, texts_of, with_answers
from rahgnn.corpus.tables import LINE, TABLES, Table
from rahgnn.hashing import stable_hash

_AMAZON_METADATA = {"salesrank", "imurl", "related", "alsobuy", "alsoview", "maincat", "boughttogether"}
_AMAZON_ATTRIBUTES = ("title", "brand", "price", "description", "feature", "features", "details")
_CHINESE = r"[\p{Han}\x{3000}-\x{303f}\x{ff00}-\x{ffef}]"


@dataclass(frozen=True)
class Published(Layout):
    """`split` is what the file's name says, as in `val-qar.jsonl`."""

    table: Table
    split: str | None

    def with_split(self, questions: pl.DataFrame) -> pl.DataFrame:
        return questions.with_columns(split=pl.lit(self.split, pl.String))


@dataclass(frozen=True)
class AmazonQA(Published):
    """Gupta et al.: a question a line, with its answers and the review snippets that were retrieved for it."""

    @property
    def label(self) -> str:
        return "AmazonQA"

    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        if self.table == "questions":
            return self.with_split(with_answers(texts_of(cells, ["product_id", "question"]), cells["answer"]))
        return spread(texts_of(cells, ["product_id"]), ["text"], map(reviews_in, cells["text"].to_list()))


@dataclass(frozen=True)
class Candidates(Published):
    """hetPQA and ePQA: a row for each question and candidate text, with the answer if one was written from it."""

    @property
    def label(self) -> str:
        return "hetPQA or ePQA"

    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        rows = texts_of(cells, [name for name, _ in self.columns])
        if self.table == "questions":
            return self.with_split(rows)
        is_attribute = pl.col("source").str.to_lowercase().str.starts_with("attr").fill_null(False)
        if self.table == "reviews":
            return rows.filter(~is_attribute)
        parts = pl.col("text").str.splitn(":", 2).struct.rename_fields(["key", "value"])
        return (
            rows.filter(is_attribute)
            .select(LINE, "product_id", parts.struct.unnest())
            .with_columns(
                pl.col("key").str.replace_all("_", " "),
                pl.col("value").str.replace_all(r'[\s{}\[\]"]+', " ").str.strip_chars(" ;"),
            )
        )


@dataclass(frozen=True)
class JDPaper(Published):
    """The papers' corpus: a question a line, cut into words. Lines with the same evidence are one product."""

    @property
    def label(self) -> str:
        return "the papers' JD corpus"

    def shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        product = "h" + stable_hash("reviews", "attributes").cast(pl.String)
        rows = texts_of(cells, ["reviews", "attributes"]).select(LINE, product_id=product)
        if self.table == "questions":
            rows = self.with_split(
                with_answers(rows.with_columns(question=as_text(cells["question"])), cells["answer"])
            )
        elif self.table == "reviews":
            rows = spread(rows, ["text"], map(reviews_in, cells["reviews"].to_list()))
        elif self.table == "attributes":
            rows = spread(rows, ["key", "value"], (pairs_in(unpacked(cell)) for cell in cells["attributes"].to_list()))
        else:
            return rows.with_columns(category=text_column(cells["category"].to_list()))
        words = pl.exclude(LINE, "product_id", "split")
        return rows.with_columns(words.str.replace_all(rf" *({_CHINESE}) *", "${1}"))


def published_layouts(headers: Sequence[str], file_name: str) -> dict[Table, Layout]:
    """The tables that a file feeds if its headers are those of a published data set; else nothing."""
    have = {plain(header): header for header in headers}
    named = re.search(r"(?<![a-z])(train|validation|valid|val|dev|test)(?![a-z])", file_name.lower())
    split = named[0] if named else None

    def columns(**names: str) -> tuple[tuple[str, str], ...]:
        return tuple((name, have[header]) for name, header in names.items() if header in have)

    if have.keys() >= {"article", "abstract", "reviews", "attributes"}:
        used = columns(
            question="article", answer="abstract", reviews="reviews", attributes="attributes", category="firstcate"
        )
        tables = [table for table in TABLES if table != "products" or "firstcate" in have]
        return {table: JDPaper(used, table, split) for table in tables}
    if have.keys() >= {"asin", "questiontext", "reviewsnippets", "answers"}:
        asked = columns(product_id="asin", question="questiontext", answer="answers")
        return {
            "questions": AmazonQA(asked, "questions", split),
            "reviews": AmazonQA(columns(product_id="asin", text="reviewsnippets"), "reviews", split),
            "products": Plain(columns(product_id="asin", category="category")),
        }
    if have.keys() >= {"asin", "question", "candidate", "source"}:
        evidence = columns(product_id="asin", text="candidate", source="source")
        asked = columns(product_id="asin", question="question", answer="answer")
        return {
            "questions": Candidates(asked, "questions", split),
            "reviews": Candidates(evidence, "reviews", split),
            "attributes": Candidates(evidence, "attributes", split),
            "products": Plain(columns(product_id="asin", title="title")),
        }
    product = next((name for name in ("asin", "parentasin") if name in have), None)
    if product and have.keys() & _AMAZON_METADATA:
        category = next((name for name in ("category", "categories", "maincat") if name in have), "")
        return {
            "attributes": Wide(columns(product_id=product, **{f":{name}": name for name in _AMAZON_ATTRIBUTES})),
            "products": Plain(columns(product_id=product, title="title", category=category)),
        }
    return {}
