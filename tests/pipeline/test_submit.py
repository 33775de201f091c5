"""`ray job submit` on a cluster that `ray start` started, with two workers and the store on S3."""

import os
import subprocess

import pytest

from rahgnn.location import Location
from rahgnn.sample.shop import write_shop
from rahgnn.store import Store
from rahgnn.store.answers import Published
from tests.pipeline.conftest import rahgnn
from tests.servers import BIN, RayCluster


@pytest.fixture
def cluster(tmp_path, s3_url):
    write_shop(tmp_path / "shop", 34)
    places = {"RAHGNN_CORPUS": str(tmp_path / "shop"), "RAHGNN_STORE": f"{s3_url}/store"}
    cluster = RayCluster(tmp_path, head_cpus=2, environment=places, dashboard=True)
    yield cluster
    cluster.stop()


def test_submitted_jobs_train_on_two_workers_and_backfill_into_s3(cluster, s3_url, tmp_path):
    for job in ("jobs/train.py --workers 2 --max-steps 6", "jobs/backfill.py"):
        command = [BIN / "ray", "job", "submit", "--", "python", *job.split()]
        done = subprocess.run(
            command, env=cluster.environment, capture_output=True, text=True, timeout=600, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
    store = Store(Location.of(f"{s3_url}/store"))
    trained, _ = store.last_runs(2)
    assert (trained["workers"], trained["steps"], len(Published(store.files).rows)) == (2, 6, 8)

    cluster.add_node(cpus=1)
    plain = {name: value for name, value in cluster.environment.items() if not name.startswith("RAHGNN_")}
    for places, says in (
        (["--corpus", tmp_path / "shop", "--store", tmp_path / "store"], "is local"),
        ([], "name a --corpus"),
    ):
        done = rahgnn("prepare", *places, env=plain | {"XDG_CACHE_HOME": os.fspath(tmp_path)})
        assert done.returncode == 2 and says in done.stderr, done.stderr
