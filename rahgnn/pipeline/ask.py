"""Answers one typed question in this process, with a backfill's evidence and writer and without Ray."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl
import pyarrow as pa

from rahgnn.corpus import Corpus
from rahgnn.corpus.cells import text_column
from rahgnn.corpus.cleaning import clean_id, clean_text
from rahgnn.corpus.display import printable
from rahgnn.corpus.products import rows_of
from rahgnn.errors import UserError
from rahgnn.evidence.words import Segmenter
from rahgnn.hashing import derived_id
from rahgnn.pipeline.inference import load_writer
from rahgnn.pipeline.job import Job


def ask(job: Job, product: str, question: str) -> dict[str, Any]:
    asked = pl.DataFrame(
        {"product_id": clean_id(text_column([product])), "question": clean_text(text_column([question]))}
    )
    if not asked["question"].item():
        raise UserError('The question is blank. Type one, as in: rahgnn ask --product ID "Is it waterproof?"')
    card = job.store.models.find(None)
    with ThreadPoolExecutor(1) as background:  # importing torch takes as long as all the rest
        writing = background.submit(load_writer, card, job.store.models.parts(card))
        graph = _graph(job.corpus, asked, Segmenter(card.dictionary, card.stop_words))
        (row,) = (
            writing.result()(graph).drop_columns(["question_id", "fingerprint", "generated_at", "signals"]).to_pylist()
        )
    return row


def _graph(corpus: Corpus, asked: pl.DataFrame, segmenter: Segmenter) -> pa.Table:
    from rahgnn.evidence.pages import link_pages  # SciPy is slow to import

    product = asked["product_id"].item()
    page = [rows for table in ("reviews", "attributes") if len(rows := rows_of(product, corpus, table))]
    if not page and not any(len(rows_of(product, corpus, table)) for table in ("products", "questions")):
        raise UserError(f"The corpus has no product '{printable(product)}'. `rahgnn check` shows some of its ids.")
    return link_pages(asked.with_columns(question_id=derived_id("question")), page, segmenter)
