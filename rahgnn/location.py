"""A folder or an s3:// URI, in a form that means the same on every worker."""

import os
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

from pyarrow import NativeFile, fs

from rahgnn.errors import UserError

CONNECT_SECONDS, REQUEST_SECONDS = 3, 30
_FEW_ATTEMPTS, _MANY_ATTEMPTS = 2, 12  # the pauses double up to 20 seconds, so many take about two minutes


@dataclass(frozen=True)
class S3Access:
    """The standard AWS variables as the command saw them. A running cluster's workers have their own environment."""

    endpoint: str | None
    region: str | None
    key: str | None = field(repr=False)
    secret: str | None = field(repr=False)
    token: str | None = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        def first(*names: str) -> str | None:
            return next(filter(None, map(os.environ.get, names)), None)

        return cls(
            endpoint=first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
            region=first("AWS_REGION", "AWS_DEFAULT_REGION"),
            key=first("AWS_ACCESS_KEY_ID"),
            secret=first("AWS_SECRET_ACCESS_KEY"),
            token=first("AWS_SESSION_TOKEN"),
        )


@cache
def _s3_filesystem(access: S3Access, bucket: str, attempts: int) -> fs.S3FileSystem:
    return fs.S3FileSystem(
        endpoint_override=access.endpoint,
        region=access.region or ("us-east-1" if access.endpoint else fs.resolve_s3_region(bucket)),
        access_key=access.key,
        secret_key=access.secret,
        session_token=access.token,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=REQUEST_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(attempts),
    )


@dataclass(frozen=True)
class Location:
    """`path` is absolute, or `bucket/key` on S3: what `filesystem` takes."""

    path: str
    s3: S3Access | None = None

    @classmethod
    def of(cls, name: str | os.PathLike[str]) -> Self:
        name = os.fspath(name)
        if name.startswith("s3://"):
            return cls(name.removeprefix("s3://").rstrip("/"), S3Access.from_environment())
        if "://" in name:
            raise UserError(f"{name.partition('://')[0]}:// is not supported. Give a local path or an s3:// URI.")
        return cls(Path(name).expanduser().absolute().as_posix())

    @property
    def filesystem(self) -> fs.FileSystem:
        """For a first look, where a wrong name or endpoint must be refused within seconds."""
        return self._filesystem(_FEW_ATTEMPTS)

    def open(self) -> NativeFile:
        """A file that is known to be there. Reading it waits out an outage of S3."""
        return self._filesystem(_MANY_ATTEMPTS).open_input_file(self.path)

    def _filesystem(self, attempts: int) -> fs.FileSystem:
        return _s3_filesystem(self.s3, self.path.partition("/")[0], attempts) if self.s3 else fs.LocalFileSystem()

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def at(self, path: str) -> Self:
        """Another path on the same filesystem, such as one from a listing."""
        return replace(self, path=path)

    def __truediv__(self, name: str) -> Self:
        return self.at(f"{self.path}/{name}")

    def __str__(self) -> str:
        return f"s3://{self.path}" if self.s3 else self.path
