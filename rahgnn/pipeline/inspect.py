"""The verbs that only look: `check`, `status` and `report`."""

from dataclasses import asdict
from typing import Any

from rahgnn.corpus import CheckReport, check_corpus
from rahgnn.errors import UserError
from rahgnn.location import Location
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.out import write_out
from rahgnn.store import Store
from rahgnn.store.answers import Published, status_counts

_LAST_RUNS = 5
_CURVES = ("losses", "quality")


def check(job: Job) -> CheckReport:
    corpus, shown = job.corpus, job.store.shown.read() if job.config.store else None
    mapper = job.mapper(corpus.all_pieces)
    with job.progress.stage("Reading the corpus"):
        return check_corpus(corpus, shown, mapper)


def status(job: Job) -> dict[str, Any]:
    store = _existing_store(job)
    current, cards = store.models.current(), map(asdict, store.models.cards())
    return {
        "store": str(store.location),
        "current_model": current and current.id,
        "models": [{key: value for key, value in card.items() if key not in _CURVES} for card in cards],
        "statuses": status_counts(Published(store.files).rows),
        "runs": store.last_runs(_LAST_RUNS),
    }


def report(job: Job, out: str, sample: int) -> dict[str, Any]:
    from rahgnn.report.entries import entries_of
    from rahgnn.report.page import render
    from rahgnn.report.sampling import take_stock

    store, location = _existing_store(job), Location.of(out)
    with job.progress.stage("Reading answers"):
        rows, chosen = take_stock(store, sample)
    with job.progress.stage("Explaining answers", len(chosen)) as advance:
        entries = entries_of(store, chosen, advance)
    page = render(store, rows, entries, synthetic=job.is_sample).encode()
    write_out(location, page)
    return {"out": str(location), "bytes": len(page), "answers": len(rows), "sampled": len(entries)}


def _existing_store(job: Job) -> Store:
    if not (job.store.exists or job.is_sample):
        raise UserError(f"There is no store at {job.store.location} yet. `rahgnn run` makes one.")
    return job.store
