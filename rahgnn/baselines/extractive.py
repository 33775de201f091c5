"""BM25 and TF-IDF: the answer is the best-matching sentence of the graph's reviews. There is nothing to learn."""

import polars as pl
import pyarrow as pa

from rahgnn.evidence.bm25 import idf, saturation
from rahgnn.graph_table import owners, places, unnest
from rahgnn.model.generated import Generated, chosen
from rahgnn.model.system import System

_SENTENCE_ENDS = list(".!?;。！？；")


def _words(graphs: pa.Table) -> pl.DataFrame:
    """(graph, review, sentence, word, asked) for each word of each review."""
    (lexicon, sizes), (texts, counts) = unnest(graphs["lexicon"]), unnest(graphs["review_words"])
    words, lengths = unnest(texts)
    text = owners(lengths)
    graph = owners(counts)[text]
    entries = (sizes.cumsum() - sizes)[graph] + words.to_numpy()
    columns = {"word": lexicon.take(entries), "asked": unnest(graphs["asked"])[0].take(entries)}
    frame = pl.DataFrame({"graph": graph, "review": places(counts)[text], "opens": places(lengths) == 0, **columns})
    ends = pl.col("word").is_in(_SENTENCE_ENDS)
    return frame.with_columns(sentence=(pl.col("opens") | (ends.shift(fill_value=False) & ~ends)).cum_sum())


class Extractive(System):
    def _weight(self) -> pl.Expr:
        """What a word of a sentence adds to its score, if the question has it. Each graph is an index of sentences."""
        count, rarity, sentences = pl.col("len"), pl.col("rarity"), pl.col("sentences")
        if self.architecture.family == "bm25":
            return rarity * saturation(count, count.sum().over("sentence") * sentences / count.sum().over("graph"))
        # The cosine, but for the question's norm, which is the same for all its sentences.
        return rarity * count * rarity / (count * rarity).pow(2).sum().over("sentence").sqrt()

    def generate(self, graphs: pa.Table) -> list[Generated]:
        words = _words(graphs)
        said = words.group_by("sentence").agg("word")
        best = (
            words.group_by("graph", "review", "sentence", "word", "asked", maintain_order=True)
            .len()
            .with_columns(sentences=pl.col("sentence").n_unique().over("graph"))
            .with_columns(rarity=idf(pl.col("sentences"), pl.len().over("graph", "word")))
            .with_columns(score=self._weight() * pl.col("asked"))
            .group_by("graph", "review", "sentence")
            .agg(pl.col("score").sum().round(9))
            .sort(-pl.col("score"), "sentence")
            .unique("graph", keep="first")
            .join(said, on="sentence")
        )
        found = {graph: chosen(*row) for graph, *row in best["graph", "word", "review", "score"].rows()}
        return [found.get(graph) or chosen(None, 0, 0) for graph in range(len(graphs))]
