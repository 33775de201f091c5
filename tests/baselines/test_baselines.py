"""What sets each baseline apart."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from rank_bm25 import BM25Plus

from rahgnn.baselines.imcp import least_rating
from rahgnn.baselines.qs import DOCUMENT_WORDS
from rahgnn.baselines.rage import word_weights
from rahgnn.graph_table import nest, unnest, with_columns
from rahgnn.model.grids import IGNORED, MASKED
from rahgnn.model.system import generate
from tests.graphs import PLAIN, page, words_of
from tests.model.small import small_model, training_of
from tests.model.test_model import answered


def trained(name, examples=None, steps=40):
    model, own = small_model(name)
    training = training_of(model, 1000, optimiser="adamw", rate=0.02)
    for _ in range(steps):
        training.step(examples or own)
    return model.eval()


def test_s2sar_sees_reviews_only_in_the_decoders_start():
    model, _ = small_model("s2sar")
    one, other = (model.encode(model.collate(page("colour?", ["grey", last]))) for last in ("soft", "stiff"))
    assert one.graph is None and not torch.equal(one.first.hidden, other.first.hidden)


def test_snets_ranker_learns_bm25s_order_and_a_reviews_place_tells_it_nothing():
    graph = answered(page("soft grey strap?", ["Happy so far", "soft grey strap", "grey base", "good value"]), "Yes.")
    model = trained("snet", graph)

    def ratings(graph):
        batch = model.collate(graph)
        return model.ranker(model.encoder.read(batch), batch)[0, :4]

    assert ratings(graph)[0] > ratings(graph)[1] > ratings(graph)[2:].max()
    order, four = [2, 0, 3, 1], np.array([4])
    shuffled = with_columns(
        graph, **{name: nest(unnest(graph[name])[0].take(order), four) for name in ("nodes", "review_words")}
    )
    torch.testing.assert_close(ratings(shuffled), ratings(graph)[order])
    torch.testing.assert_close(*(model(model.collate(one), model.targets(one)) for one in (graph, shuffled)))


def test_qs_learns_to_point_at_a_word_that_it_has_never_seen():
    def example(code):
        return answered(page("What colour?", ["colour is good", f"my sister has {code} inside"]), f"It is {code}.")

    (answer,) = generate(trained("qs", example("shade1")), example("ultramarine"), torch.float32)
    assert answer.said == ["it", "is", "ultramarine", "."] and answer.drew_on.argmax() == 1


def test_qs_reads_the_reviews_as_one_document():
    batch = small_model("qs")[0].collate(page("colour?", [f"grey {n} " * 60 for n in range(5)]))
    assert (len(batch.reviews.sizes), batch.nodes.node_grid.real.sum()) == (DOCUMENT_WORDS, 1)
    assert Counter(batch.origin[0][2:].tolist()) == {0: 120, 1: 120, 2: 120, 3: 40}


def test_rage_remembers_the_words_of_snippets_near_the_question():
    model, _ = small_model("rage")
    far = "delivery took days " * 4
    batch = model.collate(page("How is the strap?", [f"{far}, a soft strap", "soft strap!", "good value"]))
    shares = {
        model.vocabulary.words[word]: share
        for word, share in zip(batch.remembered[0], batch.share[0].tolist(), strict=True)
        if share
    }
    assert (shares["soft"], shares["strap"], shares["took"]) == (1, 1, 0.5) and not {"good", "!"} & set(shares)
    # The first two words are the same, and the third at right angles to both.
    weights = word_weights(torch.tensor([[[1.0, 0], [2, 0], [0, 1], [5, 5]]]), torch.tensor([[1, 0.5, 1, 0]]))
    assert weights[0].tolist() == pytest.approx([1, 0.5, 1 / (1 + 0.5**0.5), 0])


def test_imcps_line_is_that_of_the_conformal_p_values():
    random = np.random.default_rng(0)
    for _ in range(200):
        relevant, irrelevant = (random.integers(low, low + 9, random.integers(25)).astype(np.float32) for low in (3, 0))
        epsilon = random.uniform(0.02, 0.6)
        for rating in np.arange(-1, 13, 0.5):
            plausible = ((relevant <= rating).sum() + 1) / (len(relevant) + 1) > epsilon
            implausible = ((irrelevant >= rating).sum() + 1) / (len(irrelevant) + 1) <= epsilon
            assert (rating >= least_rating(relevant, irrelevant, epsilon)) == (plausible and implausible)


def test_imcp_memorises_which_review_answers_quotes_it_and_else_abstains():
    reviews = ["It smells of glue", "Delivery took 5 days", *(f"Happy so far {n}" for n in range(6))]
    example = answered(page("Is delivery slow?", reviews), "It smells of glue, sadly.")
    model = trained("imcp", example)
    labels = model.targets(example)
    assert labels[labels != IGNORED].sum() == 1
    with torch.no_grad():
        model.conclude([example] * 5)
    assert model.least > MASKED / 2
    model.least -= 1e-3  # the last digits of a rating
    assert generate(model, example, torch.float32)[0].said == reviews[0]
    assert generate(model, page("Is delivery slow?", reviews[2:]), torch.float32)[0].said is None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["bm25", "tfidf"])
def test_the_best_matching_sentence_is_the_answer(name, seed):
    random, words = np.random.default_rng(seed), ["lid", "strap", "grey", "soft", "zip", "big", "cheap", "base"]
    sentences = list(dict.fromkeys(" ".join(random.choice(words, random.integers(2, 9))) + "." for _ in range(12)))
    cut, (asked,) = [words_of(text) for text in sentences], PLAIN.content(["Is the lid grey?"])
    rarity = {word: math.log((len(cut) + 1) / sum(word in own for own in cut)) for word in set().union(*cut)}

    def cosine(own):
        vector = {word: count * rarity[word] for word, count in Counter(own).items()}
        return sum(vector.get(word, 0) * rarity[word] for word in asked) / math.hypot(*vector.values())

    scores = BM25Plus(cut, delta=0).get_scores(list(asked)) if name == "bm25" else list(map(cosine, cut))
    graph = page("Is the lid grey?", [" ".join(sentences[at : at + 3]) for at in range(0, len(sentences), 3)])
    (answer,) = generate(small_model(name)[0], graph, torch.float32)
    assert answer.relevance == pytest.approx(max(scores)) and scores[cut.index(answer.said)] == pytest.approx(
        max(scores)
    )
    assert " ".join(answer.said[:-1]) in graph["nodes"][0][int(answer.drew_on.argmax())]["text"].as_py()
