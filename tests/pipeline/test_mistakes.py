"""A user's mistake gets one line and exit 2, and leaves the store alone."""

import os
import threading
from pathlib import Path

import polars as pl
import pytest

from rahgnn.config import Config
from rahgnn.errors import RunError, UserError
from rahgnn.pipeline.tasks import spread, watched
from rahgnn.sample.shop import write_shop
from tests.pipeline.conftest import rahgnn
from tests.servers import free_ports


@pytest.fixture
def refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shop(Path("shop"), 17)

    def check(command, says, **environment):
        done = rahgnn(*command.split(), env=os.environ | environment)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        assert says in done.stderr
        assert not Path("store").exists()

    return check


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run --corpus nowhere --store store", "nowhere"),
        ("run --corpus shop --store store --reviews gone.csv", "gone.csv"),
        ("backfill --corpus shop --store store", "no model yet"),
        ("evaluate --corpus shop --store store", "no model yet"),
        ("status --store store", "no store at"),
        ("train --corpus shop", "--store"),
        ("run --store store", "--corpus"),
        ("train --corpus shop --store store --model gpt", "rahgnn-paper"),
        ("train --corpus shop --store store --workers 0", "--workers"),
        ("train --corpus shop --store shop/reviews.parquet", "is a file"),
        ("train --corpus shop --store store --wrokers 2", "--workers"),
    ],
)
def test_a_wrong_command(refused, command, says):
    refused(command, says)


def test_a_missing_column(refused):
    pl.read_parquet("shop/reviews.parquet").rename({"text": "blurb"}).write_parquet("shop/reviews.parquet")
    refused("run --corpus shop --store store", "--column reviews.text")


def test_an_empty_corpus(refused):
    pl.read_parquet("shop/questions.parquet").clear().write_parquet("shop/questions.parquet")
    refused("run --corpus shop --store store", "no questions")


def test_a_corpus_with_no_answers(refused):
    pl.read_parquet("shop/questions.parquet").drop("answer").write_parquet("shop/questions.parquet")
    refused("train --corpus shop --store store", "nothing to train on")


def test_an_unreachable_or_missing_bucket(refused, s3_url):
    refused(f"run --corpus shop --store {s3_url}-not/store", "bucket exists")
    closed = f"http://127.0.0.1:{free_ports(1)[0]}"
    refused("run --corpus shop --store s3://shop/store", "cannot be reached", AWS_ENDPOINT_URL=closed)


def test_an_unreachable_cluster(refused):
    refused("prepare --corpus shop --store store", "RAY_ADDRESS", RAY_ADDRESS=f"127.0.0.1:{free_ports(1)[0]}")


@pytest.mark.skipif(os.cpu_count() >= 32, reason="this machine can hold the most workers that are allowed")
def test_more_workers_than_the_cluster_can_hold(refused):
    refused("train --corpus shop --store store --workers 32", "fewer workers")


def test_a_misspelt_key(refused):
    Path("rahgnn.toml").write_text('copus = "shop"')
    refused("run", "no key copus")


def test_flags_win_over_the_environment_which_wins_over_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rahgnn.toml").write_text('corpus = "a"\nstore = "a"\nseed = 4\n[column]\n"reviews.text" = "x"', "utf-8-sig")
    monkeypatch.setenv("RAHGNN_CORPUS", "b")
    monkeypatch.setenv("RAHGNN_STORE", "b")
    config = Config.load(store="c", seed=None, column={"reviews.rating": "y"})
    assert (config.corpus, config.store, config.seed, len(config.column)) == ("b", "c", 4, 2)


def test_a_mistake_found_on_a_worker_comes_back_as_itself(ray_capacity):
    def fail(item):
        raise UserError(f"bad {item}")

    with pytest.raises(UserError) as caught:
        list(spread(ray_capacity, fail, ["file"]))
    assert str(caught.value) == "bad file"


def test_work_that_never_moves_is_given_up_on():
    never = threading.Event()
    with pytest.raises(RunError, match="Nothing has moved"):
        list(watched(iter(never.wait, True), seconds=0.1))
    never.set()
