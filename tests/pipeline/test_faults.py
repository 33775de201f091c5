"""A few of the faults in tests/faults/storm.py, and training that is killed."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from rahgnn.location import Location
from rahgnn.sample.shop import write_shop
from rahgnn.store import Store
from tests.faults.storm import Storm
from tests.pipeline.conftest import rahgnn_json
from tests.servers import RayCluster, end, start, until


@pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")
def test_nights_survive_faults_while_a_storefront_reads(sample_run):
    with Storm(Path(sample_run[1].location.path), seed=0) as storm:
        for fault in ("kill_worker", "second_run", "kill_driver"):
            storm.night(fault)
        assert storm.polls and not storm.problems


def test_killed_training_resumes_to_the_weights_of_an_unbroken_run(tmp_path, request):
    write_shop(tmp_path / "shop", 17)
    cluster = RayCluster(tmp_path, head_cpus=1)
    request.addfinalizer(cluster.stop)

    def command(store):
        return ["train", "--corpus", tmp_path / "shop", "--store", tmp_path / store, "--max-steps", 28]

    def checkpoint():
        (path,) = (tmp_path / "broken").glob("training/*/checkpoint.safetensors")
        return path.stat().st_mtime_ns

    driver = start([sys.executable, "-m", "rahgnn", *command("broken")], env=cluster.environment)
    first = until(checkpoint, 300)  # at step 10
    on_node = psutil.Process(cluster.nodes[0].pid).children(recursive=True)
    (worker,) = (process for process in on_node if "RayTrainWorker" in " ".join(process.cmdline()))
    worker.kill()
    until(lambda: checkpoint() > first, 300)  # at step 20, by a new worker
    end(driver)

    with ThreadPoolExecutor(2) as threads:  # the first begins by waiting out the dead run's lease
        runs = threads.map(lambda store: rahgnn_json(*command(store), env=cluster.environment), ("broken", "unbroken"))
    resumed, unbroken = runs
    assert (resumed["resumed_from"], unbroken["resumed_from"], resumed["steps"]) == (20, 0, 28)
    models = [Store(Location.of(os.fspath(tmp_path / store))).models for store in ("broken", "unbroken")]
    assert len({store.parts(store.current()).weights() for store in models}) == 1
    assert resumed["validations"][-1]["loss"] == unbroken["validations"][-1]["loss"]
