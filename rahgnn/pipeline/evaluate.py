"""Scores a model on a split."""

from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from rahgnn.answer_table import ANSWERS
from rahgnn.corpus.tables import SCHEMAS
from rahgnn.errors import UserError
from rahgnn.evaluation.metrics import corpus_scores
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import unnest
from rahgnn.hashing import stable_hash
from rahgnn.location import Location
from rahgnn.model_card import ModelCard
from rahgnn.pipeline.inference import answer
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.out import write_out
from rahgnn.pipeline.prepare import update_graphs
from rahgnn.store.files import parquet
from rahgnn.store.models import Parts

if TYPE_CHECKING:
    from rahgnn.evaluation.scoring import Scorer

_VECTOR_FILES, _VECTOR_TEXTS = 8, 20_000


def answer_beside_people(job: Job, graphs: pl.DataFrame, card: ModelCard, parts: Parts) -> pl.DataFrame:
    """The model's rows for graphs(question_id, file, row, group, answers), with their other columns."""
    rows = pl.DataFrame(pa.concat_tables(answer(job, graphs, card, parts, "Scoring")))
    return rows.join(graphs.drop(set(rows.columns) - {"question_id"}, strict=False), on="question_id").sort(
        "question_id"
    )


def scores(rows: pl.DataFrame) -> dict[str, float]:
    return corpus_scores(rows["answer"].to_list(), rows["answers"].to_list())


def refuse_missing_split(questions: pl.DataFrame, split: str) -> None:
    if split not in questions["split"]:
        raise UserError(f"The corpus has no answered question in the {split} split. Choose another --split.")


def scorer_for(job: Job, graphs: pl.DataFrame, split: str, segmenter: Segmenter) -> "Scorer":
    """Its word vectors come from a fixed sample of the evidence and of the training split's answers."""
    from rahgnn.evaluation.scoring import Scorer  # SciPy is slow to import
    from rahgnn.evaluation.vectors import Vectors

    def sample(texts: pl.Series) -> pl.Series:
        return texts.unique().to_frame("text").sort(stable_hash("text"))["text"].head(_VECTOR_TEXTS)

    with job.progress.stage("Making word vectors"):
        files = graphs["file"].unique().sort().head(_VECTOR_FILES)
        pages = [unnest(job.store.files.read_table(name)["nodes"])[0].field("text") for name in files]
        answers = graphs.filter(split="train")["answers"].explode()
        vectors = Vectors.of(pl.concat([sample(pl.Series(pa.concat_arrays(pages))), sample(answers)]), segmenter)
    questions = graphs.filter(split=split).sort("question_id")
    products = job.products(questions["product_id"].unique())
    categories = SCHEMAS["products"].to_frame() if products is None else products
    return Scorer(questions.join(categories, on="product_id", how="left", maintain_order="left"), segmenter, vectors)


def evaluate(job: Job, model: str | None, split: str, out: str | None) -> dict[str, Any]:
    with job.recorded("evaluate") as result:
        (questions, tally), card = job.questions(), job.store.models.find(model)
        refuse_missing_split(questions, split)
        with job.hold_store("evaluate"):
            segmenter = Segmenter(card.dictionary, card.stop_words)
            graphs = update_graphs(job, questions, tally, segmenter, job.store.graphs).graphs
            scorer = scorer_for(job, graphs, split, segmenter)
            rows = answer_beside_people(job, graphs.filter(split=split), card, job.store.models.parts(card))
        answers = scorer.answers_in(rows)
        result |= {"model": card.id, "split": split, "questions": len(rows), **scorer.scores(answers)}
        result["categories"] = scorer.by_category(answers)
        if out:
            write_out(Location.of(out), parquet(rows.select(ANSWERS.names).to_arrow().cast(ANSWERS)))
    return result
