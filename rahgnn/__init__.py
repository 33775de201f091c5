"""Answers a shop's open product questions from its reviews and attributes. docs/api.md describes these names."""

from importlib import import_module

from rahgnn.errors import RunError, UserError

# Python binds a sub-package's name here when it is first imported. That must come before the function takes the name.
import_module("rahgnn.report")

from rahgnn.api import ask, backfill, check, evaluate, experiment, prepare, promote, ratings, report, run, status, train  # noqa: E402

__all__ = [
    "RunError",
    "UserError",
    "ask",
    "backfill",
    "check",
    "evaluate",
    "experiment",
    "prepare",
    "promote",
    "ratings",
    "report",
    "run",
    "status",
    "train",
]
