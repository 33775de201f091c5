"""What sets each of RAHGNN's variants apart."""

import numpy as np
import pytest
import torch

from rahgnn.graph_table import keep_nodes, nest, unnest, with_columns
from rahgnn.model.explanation import relation_attention
from rahgnn.model.system import generate
from tests.graphs import page
from tests.model.small import small_model

REVIEWS = ["the wide felt trim is soft", "I like the wide felt trim", "the wide felt trim is grey", "grey canvas"]
ATTRIBUTES = [("trim colour", "dark grey"), ("colour of the base", "black"), ("base material", "grey canvas")]
GRAPH = page("What colour is the trim?", REVIEWS, ATTRIBUTES)
EDGES = unnest(GRAPH["edges"])[0].to_numpy().reshape(7, 7)
IS_REVIEW = np.arange(7) < 4
MIXED = IS_REVIEW[:, None] != IS_REVIEW


def chance(model, edges):
    graph = with_columns(GRAPH, edges=nest(edges.ravel(), np.array([49])))
    return generate(model, graph, torch.float32)[0].mean_log_chance


@pytest.mark.parametrize(
    ("name", "followed"),
    [
        ("rag", np.zeros_like(MIXED)),
        ("rahgnn-r", np.outer(IS_REVIEW, IS_REVIEW)),
        ("rahgnn-a", np.outer(~IS_REVIEW, ~IS_REVIEW)),
        ("rahgnn-ra", ~MIXED),
        ("rasg", np.ones_like(MIXED)),
        ("rasig", np.ones_like(MIXED)),
        ("rahgnn-paper", np.ones_like(MIXED)),
    ],
)
def test_it_follows_the_edges_of_its_subgraphs_alone(name, followed):
    model, _ = small_model(name, answer_words=2)
    assert ((relation_attention(model, GRAPH, torch.float32)[0][0] > 0) == (EDGES > 0) & followed).all()
    assert chance(model, EDGES * followed) == chance(model, EDGES)
    assert (chance(model, EDGES * 0) != chance(model, EDGES)) == followed.any()


def test_rasg_concatenates_the_subgraphs_and_rasig_weighs_them():
    weights = {name: relation_attention(small_model(name)[0], GRAPH, torch.float32)[0] for name in ("rasg", "rasig")}
    assert len(weights["rasg"]) == len(weights["rasig"]) == 1
    assert [weights[name][0, 0].sum() for name in weights] == pytest.approx([2, 1])


def test_a_limit_on_edges_keeps_those_with_the_most_shared_words():
    model, _ = small_model("rahgnn-paper", most_edges=2)
    for shared, attended in zip(EDGES, relation_attention(model, GRAPH, torch.float32)[0][0] > 0, strict=True):
        assert sorted(shared[attended]) == sorted(shared[shared > 0])[-2:]


def test_a_system_on_attributes_alone_cites_them_by_their_place_in_the_whole_graph():
    (answer,) = generate(small_model("rahgnn-a")[0], GRAPH, torch.float32)
    assert ((answer.drew_on > 0) == ~IS_REVIEW).all()


def test_taking_nodes_away_leaves_the_others_and_their_edges():
    kept = np.random.default_rng(1).random(7) < 0.6
    (whole,), (part,) = GRAPH.to_pylist(), keep_nodes(GRAPH, kept).to_pylist()
    assert part["edges"] == EDGES[np.ix_(kept, kept)].ravel().tolist()
    for column, flags in (("nodes", kept), ("review_words", kept[:4]), ("value_words", kept[4:])):
        assert part[column] == [value for value, flag in zip(whole[column], flags, strict=True) if flag]
