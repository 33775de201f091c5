"""The verbs that only look: `check` and `status`."""

from dataclasses import asdict
from functools import partial
from typing import Any

from rahgnn.corpus import CheckReport, check_corpus
from rahgnn.errors import UserError
from rahgnn.pipeline.backfill import status_counts
from rahgnn.pipeline.job import Job
from rahgnn.store.answers import Published

_LOCAL_BYTES = 256 << 20  # a corpus this small is read sooner than Ray starts
_LAST_RUNS = 5


def check(job: Job) -> CheckReport:
    corpus, shown = job.corpus, job.store.shown.read() if job.config.store else None
    if sum(piece.size for piece in corpus.all_pieces) < _LOCAL_BYTES:
        return check_corpus(corpus, shown)
    capacity = job.cluster
    from rahgnn.pipeline.tasks import spread

    with job.progress.stage("Reading the corpus"):
        return check_corpus(corpus, shown, partial(spread, capacity))


def status(job: Job) -> dict[str, Any]:
    store = job.store
    if not (store.exists or job.is_sample):
        raise UserError(f"There is no store at {store.location} yet. `rahgnn run` makes one.")
    current = store.models.current()
    return {
        "store": str(store.location),
        "current_model": current and current.id,
        "models": [asdict(card) for card in store.models.cards()],
        "statuses": status_counts(Published(store.files).rows),
        "runs": store.last_runs(_LAST_RUNS),
    }
