"""A store on an S3-compatible server."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from rahgnn.errors import RunError, UserError
from rahgnn.location import CONNECT_SECONDS, REQUEST_SECONDS, S3Access
from rahgnn.store.files import Conflict, Files, Versioned

T = TypeVar("T")
PATIENCE_SECONDS = 120  # for a server that is down or failing, once it has answered the probe
_TRY_AGAIN = (408, 409, 429)


@cache
def _client(access: S3Access, read_seconds: int) -> Any:
    config = Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=read_seconds,
        retries={"total_max_attempts": 1},  # `_patiently` retries, also when a body breaks off
        request_checksum_calculation="when_required",  # many S3-compatible servers lack the newer checksums
        response_checksum_validation="when_required",
    )
    session = boto3.Session(access.key, access.secret, access.token, access.region)
    return session.client("s3", endpoint_url=access.endpoint, config=config)


def _status(error: Exception) -> int | None:
    return error.response["ResponseMetadata"]["HTTPStatusCode"] if isinstance(error, ClientError) else None


class Bucket(Files):
    @property
    def _s3(self) -> Any:
        return _client(self.location.s3, REQUEST_SECONDS)

    def _at(self, name: str, field: str = "Key") -> dict[str, str]:
        bucket, _, key = (self.location / name).path.partition("/")
        return {"Bucket": bucket, field: key}

    def _patiently(self, request: Callable[[], T], seconds: float | None = None) -> T:
        deadline, pause = time.monotonic() + (seconds or PATIENCE_SECONDS), 0.1
        while True:
            try:
                return request()
            except (BotoCoreError, ClientError) as error:
                status = _status(error) or 500
                if isinstance(error, NoCredentialsError) or (status < 500 and status not in _TRY_AGAIN):
                    raise UserError(
                        f"S3 refused a request to {self.location}: {str(error).rstrip('.')}. "
                        "Check that the bucket exists, and the AWS credentials and permissions."
                    ) from None
                if time.monotonic() > deadline:
                    raise RunError(f"{self.location} cannot be reached: {' '.join(str(error).split())}.") from None
            time.sleep(pause := min(2 * pause, 3))

    def probe(self) -> None:
        try:
            s3 = _client(self.location.s3, CONNECT_SECONDS)
            self._patiently(lambda: s3.list_objects_v2(**self._at("", "Prefix"), MaxKeys=1), seconds=1)
        except (RunError, ValueError, BotoCoreError) as error:
            raise UserError(f"{error} Check the store's name and AWS_ENDPOINT_URL.") from None

    def fetch(self, name: str) -> Versioned | None:
        def request() -> Versioned | None:
            try:
                reply = self._s3.get_object(**self._at(name))
            except self._s3.exceptions.NoSuchKey:
                return None
            return Versioned(reply["Body"].read(), reply["ETag"])

        return self._patiently(request)

    def write(self, name: str, data: bytes) -> None:
        self._patiently(lambda: self._s3.put_object(**self._at(name), Body=data))

    def swap(self, name: str, data: bytes, version: str | None) -> str:
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}

        def request() -> str:
            try:
                return self._s3.put_object(**self._at(name), Body=data, **condition)["ETag"]
            except ClientError as error:
                if _status(error) not in (404, 412):
                    raise
            # An earlier try may have landed, and only its reply been lost.
            if (found := self.fetch(name)) and found.data == data:
                return found.version
            raise Conflict(name)

        return self._patiently(request)

    def names(self, folder: str) -> list[str]:
        root = self._at("")["Key"]

        def request() -> list[str]:
            pages = self._s3.get_paginator("list_objects_v2").paginate(**self._at(f"{folder}/", "Prefix"))
            return [entry["Key"].removeprefix(root) for page in pages for entry in page.get("Contents", [])]

        return sorted(name for name in self._patiently(request) if not name.endswith("/"))

    def delete(self, name: str) -> None:
        self._patiently(lambda: self._s3.delete_object(**self._at(name)))
