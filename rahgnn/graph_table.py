"""The table of graphs: what `evidence` writes, the store keeps and `model` reads. One row is one question."""

from typing import Any

import numpy as np
import pyarrow as pa

TOP_REVIEWS, TOP_ATTRIBUTES = 50, 64
QUESTION_WORDS, REVIEW_WORDS, ATTRIBUTE_WORDS = 64, 128, 10

# jieba's tags, then ours for punctuation and for words in other scripts. A stored model depends on this order.
_TAGS = """a ad ag an b c d df dg e f g h i j k l m mg mq n ng nr nrfg nrt ns nt nz o p q r rg rr rz s t tg u ud ug uj
ul uv uz v vd vg vi vn vq x y z zg w eng"""
TAGS = _TAGS.split()

_TEXT = pa.list_(pa.uint16())  # places in the graph's lexicon
NODE = pa.struct([("id", pa.string()), ("text", pa.string()), ("hash", pa.uint64()), ("score", pa.float32())])

GRAPHS = pa.schema(
    [
        ("question_id", pa.string()),
        ("product_id", pa.string()),
        ("question", pa.string()),
        ("fingerprint", pa.uint64()),  # of all that the graph was made from
        ("related", pa.bool_()),  # whether some review shares a content word with the question
        ("lexicon", pa.list_(pa.string())),  # the graph's distinct words
        ("tags", pa.list_(pa.uint8())),  # for each of them, its place in TAGS
        ("asked", pa.list_(pa.bool_())),  # and whether it is a content word of the question
        ("question_words", _TEXT),
        ("review_words", pa.list_(_TEXT)),
        ("key_words", pa.list_(_TEXT)),
        ("value_words", pa.list_(_TEXT)),
        ("nodes", pa.list_(NODE)),  # reviews by BM25 score, then attributes by words shared with the question
        ("edges", pa.list_(pa.uint8())),  # nodes x nodes: the words that two nodes share if they are linked, else 0
    ]
)


def nest(values: pa.Array | np.ndarray, lengths: np.ndarray) -> pa.Array:
    """Groups consecutive values into lists of these lengths."""
    return pa.ListArray.from_arrays(np.concatenate([[0], lengths.cumsum()]).astype(np.int32), values)


def unnest(lists: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The inverse of `nest`."""
    whole = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
    return whole.flatten(), whole.value_lengths().to_numpy().astype(np.int64)


def places(lengths: np.ndarray) -> np.ndarray:
    """Each value's place within its list: [2, 3] -> [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


def owners(lengths: np.ndarray) -> np.ndarray:
    """The list that each value is in: [2, 3] -> [0, 0, 1, 1, 1]."""
    return np.repeat(np.arange(len(lengths)), lengths)


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The indices of each span, one span after another."""
    return np.repeat(starts, lengths) + places(lengths)


def are_reviews(graphs: pa.Table) -> np.ndarray:
    """For every node of every graph."""
    sizes = unnest(graphs["nodes"])[1]
    return places(sizes) < np.repeat(unnest(graphs["review_words"])[1], sizes)


def nodes_of(graphs: pa.Table) -> list[list[dict[str, Any]]]:
    """Each graph's nodes, with their `kind`, and as `stated` a review's text or an attribute's key and value."""
    nodes = graphs["nodes"].to_pylist()
    for node, is_review in zip((node for own in nodes for node in own), are_reviews(graphs).tolist(), strict=True):
        node["kind"] = "review" if is_review else "attribute"
        node["stated"] = node["text"] if is_review else f"{node['id']}: {node['text']}"
    return nodes


def with_columns(graphs: pa.Table, **columns: pa.Array) -> pa.Table:
    return pa.table({name: columns.get(name, graphs[name]) for name in graphs.column_names})


def keep_nodes(graphs: pa.Table, kept: np.ndarray) -> pa.Table:
    """The graphs with only some nodes. `kept` has a flag for every node of every graph."""
    sizes, is_review = unnest(graphs["nodes"])[1], are_reviews(graphs)
    degrees = np.repeat(sizes, sizes)
    masks = {
        "nodes": kept,
        "review_words": kept[is_review],
        "key_words": kept[~is_review],
        "value_words": kept[~is_review],
        "edges": np.repeat(kept, degrees) & kept[spans(np.repeat(sizes.cumsum() - sizes, sizes), degrees)],
    }
    return with_columns(graphs, **{name: keep_values(graphs[name], mask) for name, mask in masks.items()})


def keep_values(lists: pa.Array | pa.ChunkedArray, kept: np.ndarray) -> pa.Array:
    """`kept` has a flag for every value of every list."""
    values, lengths = unnest(lists)
    return nest(values.filter(kept), np.bincount(owners(lengths)[kept], minlength=len(lengths)))
