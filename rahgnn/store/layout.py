"""What is where in a store. docs/store.md describes the format."""

import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from rahgnn.errors import UserError
from rahgnn.location import Location
from rahgnn.store.answers import Drafts, Shown
from rahgnn.store.catalogue import Catalogue
from rahgnn.store.files import Files
from rahgnn.store.folder import Folder
from rahgnn.store.graphs import Graphs
from rahgnn.store.lock import Lock
from rahgnn.store.models import Models

FORMAT = 1
_MARKER = "store.json"
_OWN_FOLDERS = ("answers", "catalogue", "drafts", "experiments", "graphs", "models", "shown", "training", "trial")


def _files_at(location: Location) -> Files:
    if not location.s3:
        return Folder(location)
    from rahgnn.store.bucket import Bucket  # boto3 is slow to import

    return Bucket(location)


class Store:
    """Opening one only reads it."""

    def __init__(self, location: Location) -> None:
        self.location, self.files = location, _files_at(location)
        self.files.probe()
        marker = self.files.read_json(_MARKER)
        if marker and marker.get("format") != FORMAT:
            raise UserError(
                f"{location} has format {marker.get('format')}, and this rahgnn reads {FORMAT}. Upgrade it."
            )
        # A run deletes what is stale in these folders, so they must be the store's own.
        if not marker and (foreign := next(filter(self.files.names, _OWN_FOLDERS), None)):
            raise UserError(f"{location} is not a store, yet has files in {foreign}/. Name a new or empty folder.")
        self.exists = bool(marker)
        self.graphs, self.models = Graphs(self.files, "graphs"), Models(self.files)
        self.drafts, self.shown, self.catalogue = Drafts(self.files), Shown(self.files), Catalogue(self.files)

    def lock(self, name: str, verb: str, say: Callable[[str], None]) -> Lock:
        """Every run that writes begins with this, so it is also what creates the store."""
        if not self.files.fetch(_MARKER):
            self.files.write_json(_MARKER, {"format": FORMAT})
        return Lock(self.files, name, verb, say)

    def record(self, run: dict[str, Any]) -> None:
        self.files.write_json(
            f"runs/{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{run['verb']}-{uuid.uuid4().hex[:4]}.json", run
        )

    def last_runs(self, count: int, verb: str = "") -> list[dict[str, Any]]:
        """Oldest first."""
        return [self.files.read_json(name) for name in [n for n in self.files.names("runs") if verb in n][-count:]]

    def last_counts(self) -> dict[str, int]:
        """The questions, reviews and attributes that the last good backfill found."""
        return self.files.read_json("counts.json") or {}

    def keep_counts(self, counts: dict[str, int]) -> None:
        self.files.write_json("counts.json", counts)
