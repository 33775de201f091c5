"""Work on Ray Data: tasks, a pool of actors, and a shuffle. Items and results travel pickled, one to a block."""

import logging
import pickle
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import pyarrow as pa
import ray
import ray.data

from rahgnn.errors import RunError, UserError
from rahgnn.pipeline.capacity import Capacity, Crew

T = TypeVar("T")
R = TypeVar("R")
STALL_SECONDS = 20 * 60  # long enough for a cloud to start and set up a machine
_SHUFFLE_BYTES = 256 << 20  # what one task sorts into shards. It holds that three times over
# So that a few shards seldom share a task. More would make pieces so small that Ray hands them to the driver.
_SPARE_PARTITIONS = 32
_NOTE = -1
_ROWS = pa.schema([("shard", pa.int64()), ("value", pa.large_binary())])
_WHOLE_BLOCKS: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow"}


def _pack(values: Mapping[int, object]) -> pa.Table:
    return pa.table([list(values), [pickle.dumps(value, protocol=5) for value in values.values()]], _ROWS)


def _unpack(block: pa.Table) -> list[Any]:
    return [pickle.loads(value.as_buffer()) for value in block["value"]] if len(block) else []


def _dataset(blocks: list[Any], avoided: Sequence[str] = ()) -> ray.data.Dataset:
    """Settings go in its context, since a step's own do not reach the tasks of a shuffle or of this very call."""
    context = ray.data.DataContext.get_current().copy()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_no_progress_timeout_s = -1  # `watched` does this, for a shuffle too
    # A shuffle's parts are meant to pile up and spill. Ray Data would run one task at a time once they filled memory.
    context.override_object_store_memory_limit_fraction = 1e6
    context.memory_usage_poll_interval_s = None
    context.shuffle_input_batch_bytes = _SHUFFLE_BYTES
    context.shuffle_compression = "none"  # parts come compressed
    context.raise_original_map_exception = True  # or a worker's `UserError` would not reach `_as_raised`
    if avoided:
        context.execution_options.label_selector = {"ray.io/node-id": f"!in({','.join(avoided)})"}
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    with ray.data.DataContext.current(context):
        return ray.data.from_arrow_refs(blocks)


def _blocks(items: Iterable[object]) -> list[Any]:
    """Made here, so that no read task needs a CPU that the actors hold."""
    return [ray.put(_pack({_NOTE: item})) for item in items]


def watched(results: Iterable[T], seconds: float | None = STALL_SECONDS) -> Iterator[T]:
    """Passes results on, and gives up if none comes for a long time."""
    passed: queue.Queue[tuple[list[T], BaseException | None]] = queue.Queue(1)

    def pull() -> None:
        try:
            for result in results:
                passed.put(([result], None))
            passed.put(([], None))
        except BaseException as error:
            passed.put(([], error))

    threading.Thread(target=pull, daemon=True).start()
    while True:
        try:
            result, error = passed.get(timeout=seconds)
        except queue.Empty:
            raise RunError(
                f"Nothing has moved for {seconds:,} seconds. `ray status` shows what the cluster awaits."
            ) from None
        if error:
            raise _as_raised(error)
        if not result:
            return
        yield result[0]


def _as_raised(error: BaseException) -> BaseException:
    """A worker's own `UserError` or `RunError`, out of Ray's wrapping."""
    cause: BaseException | None = error
    while cause is not None:
        if type(cause) in (UserError, RunError):
            return cause
        cause = getattr(cause, "cause", None) or cause.__cause__
    return error


def _bundles(dataset: ray.data.Dataset) -> Iterator[Any]:
    """A generator, since Ray's own call already waits for the first bundle, which must be `watched` too."""
    yield from dataset.iter_internal_ref_bundles()


def _results(dataset: ray.data.Dataset, seconds: float | None = STALL_SECONDS) -> Iterator[Any]:
    for bundle in watched(_bundles(dataset), seconds):
        for block in ray.get(list(bundle.block_refs)):
            yield from _unpack(block)


def _apply(work: Callable[[Any], object], block: pa.Table) -> pa.Table:
    return pa.concat_tables(_pack({_NOTE: work(item)}) for item in _unpack(block))


def spread(capacity: Capacity, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map` over CPU workers, in any order."""
    return _results(
        _dataset(_blocks(items), capacity.kept_from_evidence()).map_batches(partial(_apply, work), **_WHOLE_BLOCKS)
    )


class _Actor:
    def __init__(self, start: Callable[[], Callable[[Any], object]]) -> None:
        # Called with the first block, since Ray reports a failing constructor as a dead actor, and loses the error.
        self._start = cache(start)

    def __call__(self, block: pa.Table) -> pa.Table:
        return _apply(self._start(), block)


def pooled(
    capacity: Capacity, crew: Crew, start: Callable[[], Callable[[T], R]], items: Sequence[T], *, long: bool = False
) -> Iterator[R]:
    """`map` over actors that each call `start` once. It goes ahead with as many of them as can be had.

    `long` items may take hours: none queues behind another, and the caller watches for a stall.
    """
    pool = ray.data.ActorPoolStrategy(
        min_size=1, initial_size=crew.workers, max_size=crew.workers, max_tasks_in_flight_per_actor=1 if long else None
    )
    # A batch of one is a whole block here, and with GPUs Ray insists on a number.
    options: dict[str, Any] = {**_WHOLE_BLOCKS, "batch_size": 1, "num_cpus": crew.cpus, "num_gpus": crew.gpus}
    dataset = _dataset(_blocks(items), capacity.kept_from_evidence())
    dataset.context.execution_options.label_selector = None  # only the making of it keeps off the GPU nodes
    return _results(
        dataset.map_batches(_Actor, fn_constructor_args=[start], compute=pool, **options),
        None if long else STALL_SECONDS,
    )


class Shuffle:
    """Map tasks leave parts for shards in the object store. The driver sees only their notes."""

    def __init__(self, capacity: Capacity) -> None:
        self._dataset = partial(_dataset, avoided=capacity.kept_from_evidence())
        self._blocks: list[Any] = []
        self.bytes = 0

    def map(
        self, work: Callable[[T], tuple[R, Mapping[int, object]]], items: Sequence[T], advance: Callable[[int], None]
    ) -> Iterator[R]:
        """`work` gives a note, and parts by shard."""

        def scatter(block: pa.Table) -> pa.Table:
            return pa.concat_tables(_pack({_NOTE: note, **parts}) for note, parts in map(work, _unpack(block)))

        def notes(block: pa.Table) -> pa.Table:
            return block.filter(block["shard"].to_numpy() == _NOTE)

        blocks = []
        mapped = self._dataset(_blocks(items)).map_batches(scatter, **_WHOLE_BLOCKS)
        for bundle in watched(_bundles(mapped)):
            blocks += bundle.block_refs
            self.bytes += bundle.size_bytes()
            advance(len(blocks) <= len(items))
        self._blocks += blocks
        return _results(self._dataset(blocks).map_batches(notes, **_WHOLE_BLOCKS))

    def reduce(self, work: Callable[[list[Any]], R], orders: Mapping[int, object]) -> Iterator[R]:
        """Calls `work` for each shard that has an order, with that order and the shard's parts, in any order."""

        def gather(group: pa.Table) -> pa.Table:
            return _ROWS.empty_table() if group["shard"][0].as_py() == _NOTE else _pack({_NOTE: work(_unpack(group))})

        self._blocks.append(ray.put(_pack(orders)))
        parts = self._dataset(self._blocks)
        shards = parts.groupby("shard", num_partitions=len(orders) + min(len(orders), _SPARE_PARTITIONS))
        return _results(shards.map_groups(gather, batch_format="pyarrow"))
