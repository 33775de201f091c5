import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from rahgnn.config import Config
from rahgnn.location import Location
from rahgnn.pipeline import cluster
from rahgnn.pipeline.job import Job
from rahgnn.sample.shop import make_shop
from rahgnn.store import Store


def rahgnn(*arguments, env=None):
    command = [sys.executable, "-m", "rahgnn", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, env=env, check=False)


def rahgnn_json(*arguments, env=None):
    done = rahgnn(*arguments, "--json", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="session")
def sample_run():
    """The README's first command, at the model's real size. Other tests borrow its model."""
    # On one core: beside the other tests, two threads spend most of their time waiting for each other.
    done = rahgnn("run", env=os.environ | {"RAY_OVERRIDE_RESOURCES": '{"CPU": 1}'})
    assert done.returncode == 0, done.stderr
    return done, Store(Location.of(Path(os.environ["XDG_CACHE_HOME"], "rahgnn/sample/store")))


@pytest.fixture(scope="session")
def ray_capacity():
    """One real Ray for the tests that call the verbs in this process."""
    with cluster.connected() as capacity:
        yield capacity


class Shop:
    """A corpus that a test can change from night to night, and its store."""

    def __init__(self, folder, store_url, capacity):
        self.folder, self.store_url, self.capacity, self.nights = folder, store_url, capacity, 0
        self.tables = make_shop(34, seed=5)

    @property
    def store(self):
        return Store(Location.of(self.store_url))

    def take_model(self, source):
        with self.store.lock("store", "test", print):
            for name in source.files.names("models"):
                self.store.files.write(name, source.files.read(name))

    def job(self, **settings):
        """On a new export of the tables, in a new folder."""
        self.nights += 1
        (corpus := self.folder / f"night{self.nights}").mkdir()
        for name, table in self.tables.items():
            table.write_parquet(corpus / f"{name}.parquet")
        job = Job(Config(corpus=str(corpus), store=self.store_url, **settings))
        job.cluster = self.capacity
        return job

    def files(self, *folders):
        return {name: self.store.files.read(name) for folder in folders for name in self.store.files.names(folder)}

    def answers(self):
        return pl.concat(map(pl.read_parquet, self.files("answers").values())).sort("question_id")


@pytest.fixture
def shop(tmp_path, ray_capacity):
    return Shop(tmp_path, str(tmp_path / "store"), ray_capacity)
