"""The evidence stage without Ray, for tests of it and of the model."""

import polars as pl
import pyarrow as pa

from rahgnn.evidence.bm25 import query_words
from rahgnn.evidence.examples import choose_vocabulary, count_words, with_answers
from rahgnn.evidence.graph import build_graphs
from rahgnn.evidence.sift import SIFTED, hashed, sift
from rahgnn.evidence.words import Segmenter
from rahgnn.sample.shop import make_shop

PLAIN = Segmenter()


def words_of(text, segmenter=PLAIN):
    return segmenter.table(pl.Series([text]))["word"].to_list()


def graphs_of(questions, *frames, segmenter=PLAIN):
    """Each frame of reviews or attributes is sifted on its own, as a piece of a file is."""
    questions = questions.select("question_id", "product_id", "question").with_columns(
        product=pl.col("product_id").rank("dense") - 1, fingerprint=pl.lit(1, pl.UInt64)
    )
    wanted, products = query_words(questions, segmenter).drop("graph").unique(), questions["product_id", "product"]
    joined = [frame.join(products.unique(), on="product_id") for frame in frames]
    sifted = pl.concat([SIFTED.to_frame(), *(sift(hashed(rows), wanted, segmenter) for rows in joined if len(rows))])
    return pa.concat_tables(build_graphs(questions, sifted, segmenter))


def page(question, reviews=(), attributes=(), segmenter=PLAIN):
    """The table of one graph. Reviews are r0, r1 and so on."""
    text = pl.String
    return graphs_of(
        pl.DataFrame({"question_id": ["q"], "product_id": ["p"], "question": [question]}),
        pl.DataFrame(
            [("p", f"r{n}", review) for n, review in enumerate(reviews)],
            {"product_id": text, "review_id": text, "text": text},
            orient="row",
        ),
        pl.DataFrame(
            [("p", *pair) for pair in attributes], {"product_id": text, "key": text, "value": text}, orient="row"
        ),
        segmenter=segmenter,
    )


def examples_of(preset, products=6):
    """Sample-shop examples, made uneven: one product has no review, one no attribute and one a single review."""
    shop = make_shop(products, seed=3)
    product = pl.col("product_id")
    reviews = shop["reviews"].filter(product != "p1", (product != "p3") | product.is_first_distinct())
    graphs = graphs_of(shop["questions"], reviews, shop["attributes"].filter(product != "p2"))
    examples = with_answers(graphs, shop["questions"]["question_id", "answer"], PLAIN)
    return examples, choose_vocabulary(count_words(examples, PLAIN), preset)
