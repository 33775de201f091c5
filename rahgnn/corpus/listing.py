"""Finds the files behind a name: one file, a folder with or without Hive partitions, or a glob."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from urllib.parse import unquote

from pyarrow import fs

from rahgnn.corpus.tables import TABLES, Table
from rahgnn.errors import UserError
from rahgnn.location import Location

# Formats that cannot be read are listed too, so that they are refused by name instead of being passed over.
_DATA_SUFFIX = re.compile(
    r"\.(parquet|parq|pq|csv|tsv|tab|txt|json|jsonl|ndjson|xlsx|xlsm|gz|gzip|xls|ods|zip|bz2|xz|zst|7z|orc|avro)$"
)
_NOT_DATA = re.compile(r"[._]|~\$|(readme|license|manifest)(\.|$)|thumbs\.db")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """`partitions` are the columns that `key=value` folders above it give."""

    location: Location
    size: int
    partitions: tuple[tuple[str, str | None], ...] = ()

    def __str__(self) -> str:
        return str(self.location)


@contextmanager
def reaching(location: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = " Check the name, AWS_ENDPOINT_URL and the AWS credentials." if location.s3 else ""
        raise UserError(f"Cannot read {location}: {' '.join(str(error).split()).rstrip('.')}.{advice}") from error


def tables_in(folder: Location, wanted: list[Table]) -> dict[Table, Location]:
    """The file or sub-folder that is named after each table."""
    with reaching(folder):
        kind = folder.filesystem.get_file_info(folder.path).type
        if kind == fs.FileType.File:
            raise UserError(f"The corpus {folder} is a file. Give its folder, or name it with --questions.")
        if kind != fs.FileType.Directory:
            raise UserError(f"The corpus {folder} does not exist. Check --corpus.")
        entries = folder.filesystem.get_file_info(fs.FileSelector(folder.path))
    found: dict[Table, Location] = {}
    for entry in sorted(entries, key=lambda entry: entry.path):
        table = table_named(entry.base_name.partition(".")[0])
        if table is None or table not in wanted or not _is_data(entry.base_name):
            continue
        if table in found:
            raise UserError(
                f"{folder} has both {found[table].name} and {entry.base_name}. Remove one, or name one with --{table}."
            )
        found[table] = folder.at(entry.path)
    return found


def table_named(name: str) -> Table | None:
    return next((table for table in TABLES if table == name.strip().lower()), None)


def files_at(location: Location) -> list[File]:
    """The data files that a name stands for, in a fixed order, without the empty ones."""
    with reaching(location):
        info = location.filesystem.get_file_info(location.path)
        if info.type == fs.FileType.File:
            return [File(location, info.size)] if info.size else []
        parts = location.path.split("/")
        if info.type == fs.FileType.Directory:
            root, pattern = location.path, []
        else:
            fixed = list(takewhile(lambda part: not re.search(r"[*?[]", part), parts))
            root, pattern = "/".join(fixed), [part.lower() for part in parts[len(fixed) :]]
            if not pattern or not root:
                raise UserError(f"{location} does not exist, or is not a regular file. Check the name.")
        entries = list(_matches(location.filesystem, root, pattern))
    if pattern and not entries:
        raise UserError(f"No file matches {location}. Check the pattern.")
    files = {e.path: File(location.at(e.path), e.size, _partitions(e.path[len(root) :])) for e in entries if e.size}
    return [files[path] for path in sorted(files)]


def _matches(filesystem: fs.FileSystem, folder: str, pattern: list[str]) -> Iterator[fs.FileInfo]:
    """Data files below `folder` that match the pattern, or that lie in a folder which does."""
    everything = not pattern or pattern[0] == "**"
    for entry in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=everything)):
        *folders, name = entry.path[len(folder) :].strip("/").split("/")
        if any(_is_hidden(part) for part in [*folders, name]):
            continue
        if everything:
            below = "/".join(["", *folders, name])
            if entry.is_file and _is_data(name) and fnmatchcase(below.lower(), "/".join(["*", *pattern[1:]])):
                yield entry
        elif fnmatchcase(name.lower(), pattern[0]):
            if entry.type == fs.FileType.Directory:
                yield from _matches(filesystem, entry.path, pattern[1:])
            elif not pattern[1:] and _is_data(name):
                yield entry


def _is_hidden(name: str) -> bool:
    return "=" not in name and _NOT_DATA.match(name.lower()) is not None


def _is_data(name: str) -> bool:
    return "." not in name or _DATA_SUFFIX.search(name.lower()) is not None


def _partitions(path: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return tuple({unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}.items())
