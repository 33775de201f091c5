"""Graphs joined with people's answers, and the vocabulary that they give."""

from collections.abc import Iterable

import numpy as np
import polars as pl
import pyarrow as pa

from rahgnn.evidence.characters import Characters
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import nest, owners, unnest
from rahgnn.presets import Preset
from rahgnn.vocabulary import SPECIAL, Vocabulary

_SENTENCE_ENDS = [".", "!", "?"]


def with_answers(graphs: pa.Table, answers: pl.DataFrame, segmenter: Segmenter) -> pa.Table:
    """A row for each of answers(question_id, answer): its graph, with `answer` and `answer_words`."""
    rows = pl.DataFrame({"question_id": graphs["question_id"]}).with_row_index()
    rows = rows.join(answers, on="question_id").sort("index", "answer")
    text, word = segmenter.cut(Characters.of(rows["answer"]))
    return (
        graphs.take(rows["index"].to_numpy())
        .append_column("answer", rows["answer"].to_arrow())
        .append_column("answer_words", nest(word, np.bincount(text, minlength=len(rows))))
    )


def count_words(examples: pa.Table, segmenter: Segmenter) -> pl.DataFrame:
    """(word, spelling, products, answering, spelt). Counts of different products' examples add up.

    `products` counts those whose graphs or answers hold the word, and `answering` those whose answers do. `spelt`
    counts a spelling in answers, but not at the start of a sentence, where a capital says nothing of the word.
    """
    product = pl.Series(examples["product_id"])

    def occurrences(column: str) -> pl.DataFrame:
        words, lengths = unnest(examples[column])
        return pl.DataFrame({"word": words, "product": product.gather(owners(lengths))})

    said = occurrences("answer_words")
    written = segmenter.table(pl.Series(examples["answer"]), as_written=True)
    midway = (pl.col("text") == pl.col("text").shift()) & ~pl.col("word").shift().is_in(_SENTENCE_ENDS)
    spellings = written.select(word=said["word"], spelling="word", kept=midway).filter("kept")
    counts = [
        pl.concat([occurrences("lexicon"), said]).unique().group_by("word").len("products"),
        said.unique().group_by("word").len("answering"),
        spellings.group_by("word", "spelling").len("spelt"),
    ]
    return add_counts(counts)


def add_counts(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts, how="diagonal").group_by("word", "spelling").sum()


def choose_vocabulary(counts: pl.DataFrame, preset: Preset) -> Vocabulary:
    """The most widespread words. A model that can copy generates only those that answers have used."""
    least = preset.recipe.least_products
    commonest = pl.col("spelling").sort_by("spelt", "spelling").last()
    words = (
        counts.group_by("word")
        .agg(pl.col("products", "answering").sum(), commonest)
        .filter(pl.col("products") >= least)
        .sort("products", "word", descending=[True, False])
        .head(preset.architecture.vocabulary - len(SPECIAL))
        .with_columns(spoken=(pl.col("answering") >= least) | (not preset.architecture.copy))
        .sort("spoken", descending=True, maintain_order=True)
    )
    spellings = dict(words.select("word", "spelling").drop_nulls().rows())
    return Vocabulary([*SPECIAL, *words["word"]], spellings, len(SPECIAL) + int(words["spoken"].sum()))
