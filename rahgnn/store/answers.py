"""`answers/`, and what a backfill keeps beside it: drafts not yet published, and a record of all that was shown."""

import base64
import uuid
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rahgnn.answer_table import ANSWERS, DRAFTS, Status
from rahgnn.corpus import answer_hash
from rahgnn.hashing import stable_hash
from rahgnn.store.files import Files, in_threads, parquet

FILES = 16
_SUMMARY = ["question_id", "status", "model", "fingerprint"]


def file_of() -> pl.Expr:
    return stable_hash("question_id") % FILES


def _name(number: int) -> str:
    return f"answers/part-{number:02}.parquet"


def _summary(drafts: pa.Table) -> pl.DataFrame:
    return pl.DataFrame(drafts.select(_SUMMARY))


def read_answers(files: Files, number: int) -> tuple[pa.Table, str | None]:
    """One file as DRAFTS, and its version.

    Fingerprints are in the file's footer, so they are replaced with it and stay out of its schema.
    """
    if (found := files.fetch(_name(number))) is None:
        return DRAFTS.empty_table(), None
    file = pq.ParquetFile(pa.BufferReader(found.data))
    fingerprints = np.frombuffer(base64.b64decode(file.metadata.metadata[b"fingerprints"]), "<u8")
    return file.read().append_column("fingerprint", pa.array(fingerprints)).cast(DRAFTS), found.version


def status_counts(rows: pl.DataFrame) -> dict[str, int]:
    return {status.value: int((rows["status"] == status.value).sum()) for status in Status}


class Published:
    """The answer files as they were when this was made. A file is replaced only if it is still that version."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._versions: dict[int, str | None] = {}
        self.rows = pl.concat(in_threads(lambda number: _summary(self.read(number)), range(FILES)))
        """question_id, status, model and fingerprint."""

    def exists(self, number: int) -> bool:
        return self._versions[number] is not None

    def read(self, number: int) -> pa.Table:
        drafts, version = read_answers(self._files, number)
        self._versions.setdefault(number, version)
        return drafts

    def replace(self, number: int, drafts: pa.Table) -> None:
        drafts = drafts.sort_by("question_id")
        fingerprints = base64.b64encode(drafts["fingerprint"].to_numpy().astype("<u8").tobytes()).decode()
        notes = {"fingerprints": fingerprints, "write": uuid.uuid4().hex}  # no two writes have one version
        data = parquet(drafts.select(ANSWERS.names), notes=notes)
        self._versions[number] = self._files.swap(_name(number), data, self._versions[number])

    def fence(self) -> None:
        """Gives every file a new version, so that a run which stalled and lost the lock can replace none."""
        for number in range(FILES):
            self.replace(number, self.read(number))


@dataclass(frozen=True)
class Drafts:
    """Answers that are generated and not yet published. They outlive a crash."""

    files: Files

    def add(self, drafts: pa.Table) -> None:
        # A row group for each answer file, so that publishing one reads only its own rows.
        number = pl.DataFrame(drafts.select(["question_id"])).select(file_of()).to_series().to_numpy()
        sink, drafts = pa.BufferOutputStream(), drafts.select(DRAFTS.names)
        with pq.ParquetWriter(sink, DRAFTS, compression="zstd") as writer:
            for own in range(FILES):
                writer.write_table(drafts.filter(number == own), len(drafts))
        self.files.write(f"drafts/{uuid.uuid4().hex}.parquet", sink.getvalue().to_pybytes())

    def _read(self, part: Callable[[pq.ParquetFile], pa.Table]) -> list[pa.Table]:
        def one(name: str) -> pa.Table:
            with self.files.open_table(name) as file:
                return part(file)

        return in_threads(one, self.files.names("drafts"))

    def rows(self) -> pl.DataFrame:
        """As `Published.rows`."""
        return pl.concat(map(_summary, [DRAFTS.empty_table(), *self._read(lambda file: file.read(_SUMMARY))]))

    def read(self, number: int) -> pa.Table:
        return pa.concat_tables(
            [DRAFTS.empty_table(), *self._read(lambda file: file.read_row_group(number).cast(DRAFTS))]
        )

    def clear(self) -> None:
        self.files.clear("drafts")


@dataclass(frozen=True)
class Shown:
    """A hash of every answer that was ever `answered`, to know it when a shop's export brings it back."""

    files: Files

    def read(self) -> pl.DataFrame | None:
        # By name, since a server that is restarting may list a folder as empty.
        found = in_threads(self.files.fetch, map(self._name, range(FILES)))
        return pl.concat(pl.read_parquet(file.data) for file in found if file) if any(found) else None

    def _name(self, number: int) -> str:
        return f"shown/part-{number:02}.parquet"

    def add(self, number: int, drafts: pa.Table) -> None:
        rows = pl.DataFrame(drafts.select(["question_id", "answer", "status"])).filter(status=Status.ANSWERED.value)
        rows = rows.select("question_id", answer_hash=answer_hash(pl.col("answer")))
        if rows.is_empty():
            return
        name = self._name(number)
        found = self.files.fetch(name)
        earlier = [pl.read_parquet(found.data)] if found else []
        rows = pl.concat([*earlier, rows]).unique()
        self.files.swap(name, parquet(rows.to_arrow()), found.version if found else None)
