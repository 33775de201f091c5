"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

_LOG_SECONDS = 20

Advance = Callable[[int], None]


class Progress:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Advance]:
        """Times a stage. Call what it yields with the amount just done."""
        console, start = Console(stderr=True), time.monotonic()
        columns = (*Bars.get_default_columns()[:2], *((MofNCompleteColumn(), TimeRemainingColumn()) if total else ()))
        done, logged = 0, start

        def advance(amount: int) -> None:
            nonlocal done, logged
            done += amount
            bars.update(task, completed=done)
            if bars.disable and time.monotonic() - logged > _LOG_SECONDS:
                logged = time.monotonic()
                self.say(f"{name}: {done:,} of {total:,}")

        bars = Bars(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2)
        task = bars.add_task(name, total=total)
        if not bars.disable:
            bars.start()
        try:
            yield advance
        finally:
            if not bars.disable:
                bars.stop()
            self.seconds[name] += time.monotonic() - start
