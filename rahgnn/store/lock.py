"""A lease, held by rewriting one file with conditional writes. No two machines' clocks are ever compared."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

from rahgnn.errors import RunError, UserError
from rahgnn.store.files import Conflict, Files

LEASE_SECONDS, BEAT_SECONDS = 20.0, 2.0


class Lock:
    """Waits for a holder that runs another verb, and for a dead one. A live holder of the same verb is an error."""

    def __init__(self, files: Files, name: str, verb: str, say: Callable[[str], None]) -> None:
        self._files, self._name, self._verb, self._say = files, f"locks/{name}.json", verb, say
        self._holder = f"{verb} on {socket.gethostname()} (process {os.getpid()}, since {datetime.now(UTC):%F %T} UTC)"
        self._version: str | None = None
        self._turn, self._over = threading.Lock(), threading.Event()
        self.taken_over = False
        """Whether the last holder did not release it, and so may yet wake up."""

    def __enter__(self) -> Self:
        while True:
            with suppress(Conflict):
                self._version = self._wait_until_free()
                self._put(held=True)
                threading.Thread(target=self._beat, daemon=True).start()
                return self

    def _wait_until_free(self) -> str | None:
        seen, since = None, 0.0
        while found := self._files.fetch(self._name):
            entry = json.loads(found.data)
            self.taken_over = entry["held"]
            if not entry["held"] or (found.version == seen and time.monotonic() - since > LEASE_SECONDS):
                return found.version
            if seen is None:
                self._say(f"Waiting: the store is held by {entry['holder']}.")
            elif found.version != seen and entry["verb"] == self._verb:
                raise UserError(f"{self._files.location} is held by {entry['holder']}. Wait for it to end.")
            if found.version != seen:
                seen, since = found.version, time.monotonic()
            time.sleep(BEAT_SECONDS / 4)
        return None

    def _put(self, *, held: bool) -> None:
        entry = {"held": held, "verb": self._verb, "holder": self._holder, "beat": uuid.uuid4().hex}
        with self._turn:
            if not (held and self._over.is_set()):
                self._version = self._files.swap(self._name, json.dumps(entry).encode(), self._version)

    def _beat(self) -> None:
        while not self._over.wait(BEAT_SECONDS):
            with suppress(RunError, UserError, OSError):  # `confirm` reports these, where it matters
                self._put(held=True)

    def confirm(self) -> None:
        """Renews the lease, or raises if another run has it."""
        try:
            self._put(held=True)
        except Conflict:
            raise RunError(
                "This run stalled and another has taken over the store, so it publishes nothing more."
            ) from None

    def __exit__(self, *_: object) -> None:
        self._over.set()
        # A write, since some servers ignore the condition on a delete. If it fails, the lease runs out instead.
        with suppress(RunError):
            self._put(held=False)
