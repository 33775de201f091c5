"""What every verb starts from: its corpus, its store and its cluster, each opened when first needed."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
from platformdirs import user_cache_path

from rahgnn.config import Config
from rahgnn.corpus import Corpus, Piece, Tally, open_corpus, read_questions
from rahgnn.corpus.products import rows_in
from rahgnn.corpus.tables import SCHEMAS
from rahgnn.errors import RunError, UserError
from rahgnn.evidence.word_lists import read_word_list
from rahgnn.evidence.words import Segmenter
from rahgnn.location import Location
from rahgnn.pipeline import cluster
from rahgnn.pipeline.capacity import Capacity
from rahgnn.progress import Progress
from rahgnn.sample.shop import write_shop
from rahgnn.store import Store
from rahgnn.store.answers import Published
from rahgnn.store.lock import Lock

_UPLOADED = "/runtime_resources/working_dir_files/"  # where Ray unpacks a job's --working-dir
_LOCAL_BYTES = 256 << 20
# A process has one Ray, so threads that need it take turns: else the first to end would shut it down under the others.
_RAY_TURN = threading.RLock()


class Job(ExitStack):
    """With no corpus, table or store named, it is on the sample shop."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.is_sample = not (config.names_corpus or config.store)
        if self.is_sample:
            folder = user_cache_path("rahgnn") / "sample"
            config = config.model_copy(update={"corpus": str(folder / "corpus"), "store": str(folder / "store")})
        self.config, self.progress = config, Progress()

    @cached_property
    def corpus(self) -> Corpus:
        config = self.config
        if not config.names_corpus:
            raise UserError("A store is named but no corpus. Add --corpus, or set RAHGNN_CORPUS.")
        if self.is_sample and config.corpus:
            write_shop(Path(config.corpus))
        return open_corpus(config.corpus, config.tables, config.column, config.no_answer)

    @cached_property
    def store(self) -> Store:
        if not self.config.store:
            raise UserError("A corpus is named but no store. Add --store, or set RAHGNN_STORE.")
        location = Location.of(self.config.store)
        if not location.s3 and _UPLOADED in location.path:
            raise UserError(
                f"The store {self.config.store} is inside the job's uploaded folder, and would vanish with the job. "
                "Give an absolute path or an s3:// URI."
            )
        return Store(location)

    @cached_property
    def cluster(self) -> Capacity:
        self.enter_context(_RAY_TURN)
        with self.progress.stage("Starting Ray"):
            capacity = self.enter_context(cluster.connected())
        if len(capacity.machines) > 1:
            if self.is_sample:
                raise UserError(
                    "This cluster has or can grow to several machines: name a --corpus and a --store on S3."
                )
            for place in [*self.corpus.locations, *([self.store.location] if self.config.store else [])]:
                if not place.s3:
                    raise UserError(
                        f"{place} is local, and this cluster has or can grow to several machines. Use s3://."
                    )
        return capacity

    def questions(self) -> tuple[pl.DataFrame, Tally]:
        corpus, shown, tally = self.corpus, self.store.shown.read(), Tally()
        with self.progress.stage("Reading questions"):
            questions = read_questions(corpus, tally, shown)
        tally.refuse_if_many_malformed()
        return questions, tally

    def segmenter(self) -> Segmenter:
        """From the word lists that are named, and otherwise the current model's."""
        current, lists = self.store.models.current(), {}
        for name in ("dictionary", "stop_words"):
            path = getattr(self.config, name)
            lists[name] = read_word_list(Location.of(path)) if path else getattr(current, name, ())
        return Segmenter(**lists)

    def products(self, ids: pl.Series) -> pl.DataFrame | None:
        """A row of the products table for each of these that it has. No answer needs it, so it may be unreadable."""
        pieces = self.corpus.pieces("products")
        try:
            rows = pl.concat([SCHEMAS["products"].to_frame(), *self.mapper(pieces)(partial(rows_in, ids), pieces)])
        except UserError as error:
            self.progress.say(f"Going on without tonight's titles and categories: {error}")
            return None
        return rows.group_by("product_id").min().sort("product_id")

    def mapper(self, pieces: Sequence[Piece]) -> Callable[..., Iterable[Any]]:
        """A `map` for reading these: on the cluster, unless they are read here sooner than Ray starts."""
        if sum(piece.size for piece in pieces) < _LOCAL_BYTES:
            return map
        capacity = self.cluster
        from rahgnn.pipeline.tasks import spread

        return partial(spread, capacity)

    def lock(self, name: str, verb: str) -> Lock:
        _ = self.cluster  # a cluster that cannot do the work is refused before the store is touched
        return self.store.lock(name, verb, self.progress.say)

    @contextmanager
    def hold_store(self, verb: str) -> Iterator[Lock]:
        """The lock on graphs and answers."""
        with self.lock("store", verb) as lock:
            if lock.taken_over:
                Published(self.store.files).fence()
            yield lock

    @contextmanager
    def recorded(self, verb: str) -> Iterator[dict[str, Any]]:
        """Yields the run's result to be filled in, and keeps it in `runs/`. A refusal leaves the store as it was."""
        result: dict[str, Any] = {}
        about = {"verb": verb, "started": datetime.now(UTC).isoformat(timespec="seconds")}
        settings = self.config.model_dump(exclude_defaults=True)

        def record(outcome: str) -> None:
            result["seconds"] = {stage: round(seconds, 2) for stage, seconds in self.progress.seconds.items()}
            self.progress.seconds.clear()
            counts = {key: value for key, value in result.items() if key != "examples"}  # no shopper's text
            self.store.record({**about, "outcome": outcome, **counts, "settings": settings})

        try:
            yield result
        except UserError:
            raise
        except Exception as error:
            with suppress(UserError, RunError, OSError):  # the store itself may be what failed
                record(f"failed: {type(error).__name__}")
            raise
        record("ok")
