"""The evidence stage without Ray, for tests of it and of the model."""

from functools import cache

import polars as pl

from rahgnn.evidence.examples import choose_vocabulary, count_words, with_answers
from rahgnn.evidence.pages import link_pages
from rahgnn.evidence.words import Segmenter
from rahgnn.sample.shop import make_shop

PLAIN = Segmenter()


def words_of(text, segmenter=PLAIN):
    return segmenter.words([text])[0]


def graphs_of(questions, *frames, segmenter=PLAIN):
    """Each frame of reviews or attributes is sifted on its own, as a piece of a file is."""
    return link_pages(questions, frames, segmenter)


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


@cache
def examples_of(preset, products=6):
    """Sample-shop examples, made uneven: one product has no review, one no attribute and one a single review."""
    shop = make_shop(products, seed=3)
    product = pl.col("product_id")
    reviews = shop["reviews"].filter(product != "p1", (product != "p3") | product.is_first_distinct())
    graphs = graphs_of(shop["questions"], reviews, shop["attributes"].filter(product != "p2"))
    examples = with_answers(graphs, shop["questions"]["question_id", "answer"], PLAIN)
    return examples, choose_vocabulary(count_words(examples, PLAIN), preset)
