"""The reduce side of the evidence stage: links each question's reviews and attributes into a graph (§3.1)."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from rahgnn.evidence.bm25 import query_words
from rahgnn.evidence.characters import Characters
from rahgnn.evidence.index import Index
from rahgnn.evidence.words import Segmenter, is_word, tags_of
from rahgnn.graph_table import (
    ATTRIBUTE_WORDS,
    GRAPHS,
    NODE,
    QUESTION_WORDS,
    REVIEW_WORDS,
    TOP_ATTRIBUTES,
    nest,
    owners,
    places,
)

REVIEW_LINK_WORDS = 4
_QUESTIONS_AT_ONCE = 128
_CHARACTERS_A_WORD = 16  # a text is clipped to this many for each word kept, before it is cut


def build_graphs(questions: pl.DataFrame, sifted: pl.DataFrame, segmenter: Segmenter) -> Iterator[pa.Table]:
    """questions(question_id, product_id, question, fingerprint, product) and all their SIFTED rows -> GRAPHS."""
    is_review = pl.col("length").is_not_null()
    index = Index(sifted.filter(is_review))
    attributes = sifted.filter(~is_review).select("product", "hash", "id", "text").unique(["product", "hash"])
    for some in questions.iter_slices(_QUESTIONS_AT_ONCE):
        words = query_words(some, segmenter)
        yield _link(some, index.top(some, words), _top_attributes(some, words, attributes, segmenter), segmenter)


def _top_attributes(
    questions: pl.DataFrame, words: pl.DataFrame, attributes: pl.DataFrame, segmenter: Segmenter
) -> pl.DataFrame:
    """As `Index.top`; the score is the number of the question's content words in the key and value."""
    asked = questions.select("product").with_row_index("graph")
    theirs = attributes.join(asked, on="product", how="semi").with_row_index("attribute")
    held = segmenter.table(theirs["id"] + " " + theirs["text"]).unique().rename({"text": "attribute"})
    held = held.with_columns(product=theirs["product"].gather(held["attribute"]))
    shared = held.join(words, on=["product", "word"]).group_by("graph", "attribute").len()
    return (
        theirs.join(asked, on="product")
        .join(shared, on=["graph", "attribute"], how="left")
        .select("graph", "id", "text", "hash", score=pl.col("len").fill_null(0).cast(pl.Float64))
        .sort("graph", -pl.col("score"), "id", "text")
        .filter(pl.int_range(pl.len()).over("graph") < TOP_ATTRIBUTES)
    )


def _cut(texts: pl.Series, most: int, segmenter: Segmenter) -> tuple[pa.Array, np.ndarray]:
    """Each text's first words, and how many. A text of nothing but invisible characters is one dash."""
    text, word = segmenter.cut(Characters.of(texts.str.head(most * _CHARACTERS_A_WORD)))
    lengths = np.bincount(text, minlength=len(texts))
    if not lengths.all():
        return _cut(texts.clone().scatter(np.flatnonzero(lengths == 0), "-"), most, segmenter)
    return word.filter(places(lengths) < most), lengths.clip(max=most)


def _link(questions: pl.DataFrame, reviews: pl.DataFrame, attributes: pl.DataFrame, segmenter: Segmenter) -> pa.Table:
    count = len(questions)
    graph = np.concatenate([reviews["graph"], attributes["graph"]]).astype(np.int64)
    order = graph.argsort(kind="stable")
    review_node, attribute_node = np.split(order.argsort(), [len(reviews)])
    review_counts, attribute_counts = (np.bincount(part, minlength=count) for part in np.split(graph, [len(reviews)]))
    graph, is_review = graph[order], order < len(reviews)

    words, lengths = zip(
        _cut(questions["question"], QUESTION_WORDS, segmenter),
        _cut(reviews["text"], REVIEW_WORDS, segmenter),
        _cut(attributes["id"], ATTRIBUTE_WORDS, segmenter),
        _cut(attributes["text"], ATTRIBUTE_WORDS, segmenter),
        strict=True,
    )
    in_question = len(words[0])
    word_node = np.repeat(np.concatenate([review_node, attribute_node, attribute_node]), np.concatenate(lengths[1:]))
    word_graph = np.concatenate([owners(lengths[0]), graph[word_node]])

    # An entry is one word of one graph's lexicon.
    encoded = pa.concat_arrays(words).dictionary_encode()
    distinct = pl.Series("word", encoded.dictionary)
    entries, entry = np.unique(word_graph * len(distinct) + encoded.indices.to_numpy(), return_inverse=True)
    entry_graph, entry_word = np.divmod(entries, len(distinct))
    spoken, content = (
        pl.select(test(pl.lit(distinct))).to_series().to_numpy()[entry_word] for test in (is_word, segmenter.is_content)
    )
    asked = np.zeros_like(content)
    asked[entry[:in_question]] = content[entry[:in_question]]
    # Lexicons are in order of first use, so that a graph is the same whatever is built beside it.
    first_use = np.empty(len(entries), np.int64)
    first_use[entry[::-1]] = np.arange(len(entry))[::-1]
    lexicon, lexicon_sizes = (entry_graph * len(entry) + first_use).argsort(), np.bincount(entry_graph)
    place = np.empty(len(entries), np.uint16)
    place[lexicon] = places(lexicon_sizes)
    question, review, key, value = map(nest, np.split(place[entry], np.cumsum([len(w) for w in words[:-1]])), lengths)

    holds = sparse.csr_array(
        (np.ones(len(word_node), bool), (word_node, entry[in_question:])), (len(graph), len(place))
    )
    sizes = review_counts + attribute_counts
    nodes = pl.concat([reviews, attributes])[order].select(NODE.names).to_struct().to_arrow().cast(NODE)
    columns = {
        **{name: questions[name].to_arrow() for name in ("question_id", "product_id", "question", "fingerprint")},
        "related": np.isin(np.arange(count), reviews.filter(pl.col("score") > 0)["graph"]),
        "lexicon": nest(encoded.dictionary.take(entry_word[lexicon]), lexicon_sizes),
        "tags": nest(tags_of(distinct)[entry_word[lexicon]], lexicon_sizes),
        "asked": nest(asked[lexicon], lexicon_sizes),
        "question_words": question,
        "review_words": nest(review, review_counts),
        "key_words": nest(key, attribute_counts),
        "value_words": nest(value, attribute_counts),
        "nodes": nest(nodes, sizes),
        "edges": nest(_edges(holds, spoken, content, is_review, sizes), sizes**2),
    }
    return pa.table(columns).cast(GRAPHS)


def _edges(
    holds: sparse.csr_array, spoken: np.ndarray, content: np.ndarray, is_review: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Two reviews are linked by four common words; an attribute is linked to anything by one content word.

    `holds` is nodes x entries for all graphs. No two graphs share an entry, so one product serves them all.
    """
    # Each word counts 1, and a content word 256 more. No text has 256 words, so the two counts stay apart.
    shared = (holds.multiply(spoken + 256 * content).astype(np.int32) @ holds.T).tocoo()
    (one, other), (content_words, words) = shared.coords, np.divmod(shared.data, 256)
    strength = np.where(is_review[one] & is_review[other], words * (words >= REVIEW_LINK_WORDS), content_words)
    row_lengths = np.repeat(sizes, sizes)
    matrices = np.zeros(row_lengths.sum(), np.uint8)
    matrices[(row_lengths.cumsum() - row_lengths)[one] + places(sizes)[other]] = strength * (one != other)
    return matrices
