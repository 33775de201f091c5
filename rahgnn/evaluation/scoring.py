"""Every metric of the two papers, for any system's answers to one set of questions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rahgnn.evaluation.metrics import ORDERS, Answers, bleu_scores, chrf, distinct, is_chinese, tokeniser_for
from rahgnn.evaluation.vectors import METRICS, Vectors
from rahgnn.evidence.words import Segmenter

_MOST_CATEGORIES = 10


@dataclass(frozen=True)
class Scorer:
    questions: pl.DataFrame
    """question_id, answers and category. A system's answers are in their order."""
    segmenter: Segmenter
    vectors: Vectors

    @cached_property
    def references(self) -> list[list[str]]:
        return self.questions["answers"].to_list()

    @cached_property
    def _reference_words(self) -> list[list[list[str]]]:
        flat = iter(self.segmenter.words([text for own in self.references for text in own]))
        return [[next(flat) for _ in own] for own in self.references]

    def answers_in(self, rows: pl.DataFrame) -> Answers:
        own = self.questions.select("question_id").join(rows, on="question_id", how="left", maintain_order="left")
        return own["answer"].to_list()

    def scores(self, answers: Answers) -> dict[str, float]:
        """`word_bleu` and its orders are only there for Chinese, which the authors' script scores by word."""
        words = self.segmenter.words([answer or "" for answer in answers])
        found = bleu_scores(answers, self.references, tokeniser_for(self.references))
        if is_chinese(self.references):
            people = [list(map(" ".join, own)) for own in self._reference_words]
            by_word = bleu_scores(list(map(" ".join, words)), people, "none")
            found |= {f"word_{name}": score for name, score in by_word.items()}
        cosines = np.mean(list(map(self.vectors.scores, words, self._reference_words)), 0)
        shares = {
            **{f"distinct{order}": distinct(words, order) for order in ORDERS},
            **dict(zip(METRICS, cosines.tolist(), strict=True)),
            "coverage": sum(map(bool, answers)) / len(answers),
        }
        found["chrf"] = chrf(answers, self.references)
        return {name: round(value, 4 if name in shares else 2) for name, value in (found | shares).items()}

    def by_category(self, answers: Answers) -> list[dict[str, object]]:
        """BLEU and its orders in the categories with most questions."""
        rows = self.questions.with_columns(answer=pl.Series(answers, dtype=pl.String)).drop_nulls("category")
        groups = rows.group_by("category").agg(pl.len(), "answer", "answers").sort(-pl.col("len").cast(int), "category")
        tokeniser = tokeniser_for(self.references)
        return [
            {"category": category, "questions": count}
            | {name: round(score, 2) for name, score in bleu_scores(ours, theirs, tokeniser).items()}
            for category, count, ours, theirs in groups.head(_MOST_CATEGORIES).rows()
        ]
