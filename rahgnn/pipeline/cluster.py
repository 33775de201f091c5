"""Joining the cluster that a command is under, or starting a private one."""

import logging
import os
import secrets
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import yaml

from rahgnn.errors import UserError
from rahgnn.pipeline.capacity import Capacity

_LAUNCHER_CONFIG = "ray_bootstrap_config.yaml"
_OBJECT_STORE_BYTES = 1 << 30  # what does not fit spills to disk
_CONNECT_SECONDS = 3
_STDERR = 2

_DRIVER_DEFAULTS = {
    "RAY_BACKEND_LOG_LEVEL": "fatal",  # Ray's core prints its advice to developers as errors
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
}
# Without these glibc hands every large tensor back to the kernel, and a third of the time goes on page faults.
# The last extends them to threads other than the first, which is where Ray runs actors and training.
_ALLOCATOR = "mmap_max=0", "trim_threshold=4294967296", "hugetlb=1", "arena_max=1"
WORKER_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",  # a task has one core
    "GOMP_SPINCOUNT": "10000",  # torch's idle threads would otherwise spin on cores that a backfill is sharing
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in _ALLOCATOR),
}


def address() -> str | None:
    """`ray job submit` sets this too."""
    named = os.environ.get("RAY_ADDRESS")
    return None if named in ("", "local") else named


@contextmanager
def connected() -> Iterator[Capacity]:
    with patch.dict(os.environ, _DRIVER_DEFAULTS | dict(os.environ)), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="ray")
        callers = "ray" in sys.modules and sys.modules["ray"].is_initialized()  # a program that calls the API
        with nullcontext(_launcher()) if callers else _own() as launcher:
            import ray

            capacity = Capacity.of(ray.nodes(), launcher)
            if not capacity.cpus:
                raise UserError("The cluster has no CPU to run tasks on, and cannot grow one. Add a worker.")
            yield capacity


@contextmanager
def _own() -> Iterator[dict]:
    with ExitStack() as after:
        if "ray" in sys.modules:  # the program may go on to start a Ray of its own
            after.callback(_reread_token)
        launcher = after.enter_context(_joined(named) if (named := address()) else _private())
        after.callback(sys.modules["ray"].shutdown)
        yield launcher


def _launcher() -> dict:
    launcher = Path.home() / _LAUNCHER_CONFIG
    return (yaml.safe_load(launcher.read_text()) if launcher.exists() else None) or {}


def _reread_token() -> None:
    """Ray reads its authentication settings once in a process, but each private Ray has a new token."""
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _joined(named: str) -> Iterator[dict]:
    if "://" in named:
        raise UserError(f"RAY_ADDRESS is {named}. Give the head's HOST:PORT, or send the job with `ray job submit`.")
    import ray

    try:
        if named != "auto":  # Ray itself would keep trying for minutes
            parts = urlsplit(f"//{named}")
            socket.create_connection((parts.hostname, parts.port or 6379), _CONNECT_SECONDS).close()
        own = {key: value for key, value in WORKER_ENVIRONMENT.items() if key not in os.environ}
        _init(named, runtime_env={"env_vars": own})
    except (OSError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise UserError(f"Cannot join the cluster at RAY_ADDRESS={named}: {str(error).splitlines()[0]}") from None
    yield _launcher()


@contextmanager
def _private() -> Iterator[dict]:
    environment = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray's switch for listening on loopback alone, read at import
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    with tempfile.TemporaryDirectory(prefix="rahgnn-") as home, patch.dict(os.environ, environment):
        # A head asks the cloud metadata addresses who hosts it, unless its home has the launcher's config.
        # So it gets a home that has one, and links to all that is in the real one.
        for entry in Path.home().glob("*"):
            if entry.name != _LAUNCHER_CONFIG:
                Path(home, entry.name).symlink_to(entry)
        Path(home, _LAUNCHER_CONFIG).write_text("{}")
        # The switch again, for a program that imported Ray before it was set.
        loopback = patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        with loopback, patch.dict(os.environ, WORKER_ENVIRONMENT, HOME=home):
            _init("local", include_dashboard=False, object_store_memory=_OBJECT_STORE_BYTES)
        yield {}


def _init(address: str, **options: Any) -> None:
    """Ray's core announces its log level straight to the error stream's descriptor, so that is shut meanwhile."""
    import ray

    _reread_token()
    with Path(os.devnull).open("w") as nowhere, os.fdopen(os.dup(_STDERR), "w") as real:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **options)
        finally:
            os.dup2(real.fileno(), _STDERR)
