"""A store in a local folder."""

import fcntl
import hashlib
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rahgnn.errors import UserError
from rahgnn.store.files import Conflict, Files, Versioned

_STAGING = ".staging"  # beside the other folders, so that none of them ever holds a part of a file
_ABANDONED_SECONDS = 24 * 3600


class Folder(Files):
    def _path(self, name: str = "") -> Path:
        return Path(self.location.path, name)

    def probe(self) -> None:
        nearest = next(path for path in (self._path(), *self._path().parents) if path.exists())
        if not nearest.is_dir():
            raise UserError(f"The store cannot be at {self.location}: {nearest} is a file. Name a folder.")

    def fetch(self, name: str) -> Versioned | None:
        try:
            data = self._path(name).read_bytes()
        except FileNotFoundError:
            return None
        return Versioned(data, _version(data))

    def write(self, name: str, data: bytes) -> None:
        with self._staged(name, data) as staged:
            staged.replace(self._path(name))

    def swap(self, name: str, data: bytes, version: str | None) -> str:
        with self._staged(name, data) as staged, self._path(f"{_STAGING}/swap").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            found = self.fetch(name)
            if (found and found.version) != version:
                raise Conflict(name)
            staged.replace(self._path(name))
        return _version(data)

    @contextmanager
    def _staged(self, name: str, data: bytes) -> Iterator[Path]:
        staged = self._path(f"{_STAGING}/{uuid.uuid4().hex}.part")
        for folder in (staged.parent, self._path(name).parent):
            folder.mkdir(parents=True, exist_ok=True)
        for other in staged.parent.glob("*.part"):
            with suppress(FileNotFoundError):
                if other.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    other.unlink()
        try:
            with staged.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            yield staged
        finally:
            staged.unlink(missing_ok=True)

    def names(self, folder: str) -> list[str]:
        found = (path for path in self._path(folder).rglob("*") if path.is_file() and not path.name.startswith("."))
        return sorted(path.relative_to(self._path()).as_posix() for path in found)

    def delete(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
