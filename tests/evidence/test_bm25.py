import random

import polars as pl
import pytest
from rank_bm25 import BM25Plus

from rahgnn.evidence.stop_words import STOP_WORDS
from tests.graphs import graphs_of, page, words_of

WORDS = ["电池", "音质", "蓝牙", "续航", "外观", "的", "很", "，", "battery", "sound", "loud", "the", "usb", "5"]


def random_shop(seed):
    chance = random.Random(seed)

    def text(most):
        return " ".join(chance.choices(WORDS, range(1, len(WORDS) + 1), k=chance.randint(1, most)))

    sizes = {"one": 1, "two": 2, "few": 30, "many": 700}
    reviews = [(product, f"r{n}", text(6)) for product, size in sizes.items() for n in range(size)]
    questions = [(f"{product}{n}", product, text(4)) for product in sizes for n in range(4)]
    return (
        pl.DataFrame(questions, ["question_id", "product_id", "question"], orient="row"),
        pl.DataFrame(reviews, ["product_id", "review_id", "text"], orient="row"),
    )


@pytest.mark.parametrize("seed", range(5))
def test_fast_bm25_ranks_as_rank_bm25_does(seed):
    questions, reviews = random_shop(seed)
    for graph in graphs_of(questions, reviews).to_pylist():
        texts = reviews.filter(product_id=graph["product_id"])["text"].unique().to_list()
        # Fillers make a review's length for the oracle its number of characters.
        documents = [(words := text.split()) + [""] * (len(text) - len(words)) for text in texts]
        query = {word for word in words_of(graph["question"]) if word.isalnum()} - STOP_WORDS
        expected = dict(zip(texts, BM25Plus(documents, delta=0).get_scores(list(query)), strict=True))
        scores = [node["score"] for node in graph["nodes"]]
        assert scores == pytest.approx(sorted(expected.values(), reverse=True)[:50], rel=1e-6)
        assert scores == pytest.approx([expected[node["text"]] for node in graph["nodes"]], rel=1e-6)
        assert len({node["text"] for node in graph["nodes"]}) == len(scores)
        assert graph["related"] == (scores[0] > 0)


@pytest.mark.parametrize("seed", range(3))
def test_graphs_do_not_depend_on_how_reviews_are_ordered_or_divided(seed):
    questions, reviews = random_shop(seed)
    scattered = reviews.sample(fraction=1, shuffle=True, seed=seed).iter_slices(37)
    assert graphs_of(questions, *scattered).equals(graphs_of(questions, reviews))


def test_a_graph_does_not_depend_on_the_other_questions():
    questions, reviews = random_shop(0)
    assert graphs_of(questions[-1:], reviews).to_pylist() == graphs_of(questions, reviews).to_pylist()[-1:]


def test_a_repeated_review_counts_once_under_its_lowest_id():
    (graph,) = page("battery?", ["good battery", "loud", "good battery"]).to_pylist()
    assert [node["id"] for node in graph["nodes"]] == ["r0", "r1"]
