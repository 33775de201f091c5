import time
from functools import partial

import pytest

from rahgnn.pipeline.tasks import Shuffle


def test_a_scan_keeps_every_cpu_busy_after_its_parts_have_filled_the_object_store(ray_capacity, tmp_path):
    if ray_capacity.cpus < 2:
        pytest.skip("needs two CPUs")

    def work(folder, item):
        """The last two items can meet only if they run at once."""
        if item < 12:
            return True, {0: bytes(64 << 20)}
        (folder / str(item)).touch()
        deadline = time.monotonic() + 60
        while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return len(list(folder.iterdir())) == 2, {}

    assert list(Shuffle(ray_capacity).map(partial(work, tmp_path), range(14), lambda _: None)) == [True] * 14
