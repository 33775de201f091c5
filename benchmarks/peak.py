"""Runs a command, and adds its seconds and the peak memory of all its processes to the JSON that it prints last.

python benchmarks/peak.py rahgnn prepare --corpus CORPUS --store STORE --json

Memory is proportional set size, so pages that processes share, such as Ray's object store, count once.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

_SAMPLE_SECONDS = 2


def _sizes(root: psutil.Process) -> list[int]:
    sizes = [0]
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                sizes.append(process.memory_full_info().pss)
    return sizes


def measured(*command: object) -> dict:
    start, together, largest = time.perf_counter(), 0, 0
    with tempfile.TemporaryFile() as printed:
        running = psutil.Popen(list(map(str, command)), stdout=printed)
        while running.poll() is None:
            sizes = _sizes(running)
            together, largest = max(together, sum(sizes)), max(largest, *sizes)
            with suppress(psutil.TimeoutExpired):
                running.wait(_SAMPLE_SECONDS)
        if running.returncode:
            raise subprocess.CalledProcessError(running.returncode, running.args)
        printed.seek(0)
        found = json.loads(printed.readlines()[-1])
    cost = {"wall": time.perf_counter() - start, "peak_gb": together / 1e9, "largest_process_gb": largest / 1e9}
    return found | {name: round(value, 2) for name, value in cost.items()}


if __name__ == "__main__":
    print(json.dumps(measured(*sys.argv[1:]), ensure_ascii=False))
