from itertools import combinations

import numpy as np
import polars as pl

from rahgnn.sample.shop import make_shop
from tests.graphs import graphs_of, page


def links(graph):
    ids = [node["id"] for node in graph["nodes"]]
    edges = np.reshape(graph["edges"], (len(ids), len(ids)))
    assert (edges == edges.T).all() and not edges.diagonal().any()
    return {frozenset((ids[a], ids[b])): edges[a, b] for a, b in combinations(range(len(ids)), 2) if edges[a, b]}


def test_reviews_link_by_four_words_and_attributes_by_one_content_word():
    reviews = ["the wide bat sleeve!!!", "I like the wide bat sleeve!", "wide bat, wide sleeve!", "it is cotton"]
    attributes = [("fabric", "cotton"), ("fabric care", "it is hand wash"), ("origin", "it is Peru")]
    (graph,) = page("sleeve?", reviews, attributes).to_pylist()
    expected = {("r0", "r1"): 4, ("r3", "fabric"): 1, ("fabric", "fabric care"): 1}
    assert links(graph) == {frozenset(pair): words for pair, words in expected.items()}


def test_texts_are_limited_as_in_the_paper_but_kept_whole_for_citing():
    long = " ".join(f"w{n}" for n in range(300))
    (graph,) = page(long, [long], [(long, long)]).to_pylist()
    lengths = [len(graph["question_words"]), *(len(graph[f"{part}_words"][0]) for part in ("review", "key", "value"))]
    assert lengths == [64, 128, 10, 10]
    assert [graph["lexicon"][at] for at in graph["review_words"][0]] == long.split()[:128]
    assert graph["nodes"][0]["text"] == long


def test_of_many_attributes_those_that_match_are_kept():
    (graph,) = page("what voltage?", [], [*((f"key{n}", "x") for n in range(200)), ("voltage", "5")]).to_pylist()
    assert (len(graph["nodes"]), graph["nodes"][0]["id"], graph["related"]) == (64, "voltage", False)


def test_a_product_with_nothing_has_a_graph_with_no_nodes():
    assert page("anything?").to_pylist()[0]["nodes"] == []


def test_a_text_with_no_words_still_has_one():
    (graph,) = page("\u200b", ["\u200b"]).to_pylist()
    assert (graph["question_words"], graph["review_words"]) == ([0], [[0]])


def test_the_sample_shops_linked_facts_are_one_edge_from_the_matching_review():
    shop = make_shop(40)
    questions = shop["questions"].filter(kind="linked")
    graphs = graphs_of(questions, shop["reviews"], shop["attributes"]).to_pylist()
    for graph, fact in zip(graphs, questions["fact"], strict=True):
        (holder,) = (node for node in graph["nodes"] if fact in node["text"])
        assert holder["score"] == 0
        assert [pair for pair in links(graph) if holder["id"] in pair] == [{holder["id"], graph["nodes"][0]["id"]}]


def test_the_sample_shop_is_seeded_and_holds_out_whole_products():
    questions = make_shop()["questions"]
    assert questions.equals(make_shop()["questions"]) and not questions.equals(make_shop(seed=1)["questions"])
    assert questions.group_by("product_id").agg(pl.col("split").n_unique())["split"].max() == 1
