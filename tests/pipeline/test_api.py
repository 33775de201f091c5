"""The verbs as Python functions."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import ray
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rahgnn
from rahgnn.cli import verbs
from rahgnn.sample.shop import write_shop


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_package_and_its_help_import_nothing_heavy():
    script = "import sys, rahgnn.cli; rahgnn.cli.verbs.main(['-h'], standalone_mode=False); print(*sys.modules)"
    assert not {"numpy", "polars", "pyarrow", "pydantic", "ray", "torch"} & set(python(script).split())


def test_every_verb_is_a_function_and_stays_one(sample_run, tmp_path):
    result = rahgnn.report(out=tmp_path / "report.html", sample=3)
    assert (result["answers"], result["sampled"]) == (80, 3) and str(result).startswith(f"Wrote {tmp_path}")
    assert json.loads(json.dumps(result)) == result
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("data-drawing=") == 3 and "By category" in page and "At its threshold" in page
    assert all(callable(getattr(rahgnn, verb)) for verb in verbs.commands)


def test_mistakes_are_user_errors(sample_run, tmp_path):
    for call, says in (
        (lambda: rahgnn.status(stor=tmp_path), "rahgnn has no key stor"),
        (lambda: rahgnn.backfill(limit=0), "--limit is 0"),
        (lambda: rahgnn.report(store=tmp_path / "none"), "no store at"),
        (lambda: rahgnn.report(out=tmp_path / "no/report.html", sample=1), "cannot be written"),
    ):
        with pytest.raises(rahgnn.UserError, match=says):
            call()


def test_tensorboard_reads_the_curves(sample_run):
    store = sample_run[1]
    card, events = store.models.current(), EventAccumulator(store.last_runs(1, "train")[0]["tensorboard"]).Reload()
    for tag, key in (("loss/train", "train_loss"), ("loss/validation", "loss")):
        assert [point.step for point in events.Scalars(tag)] == [entry["step"] for entry in card.losses] != []
        assert [point.value for point in events.Scalars(tag)] == pytest.approx([entry[key] for entry in card.losses])
    assert events.Scalars("validation/bleu")[0].value == pytest.approx(card.validation["bleu"])


def test_a_thread_uses_the_callers_ray_and_leaves_it_running(sample_run, ray_capacity, tmp_path):
    source = sample_run[1]
    store = shutil.copytree(str(source.location), tmp_path / "store")
    write_shop(corpus := tmp_path / "corpus")
    questions = pl.read_parquet(corpus / "questions.parquet")
    gone = questions.filter(pl.col("answer").is_null())["product_id"][0]
    questions.filter(pl.col("product_id") != gone).write_parquet(corpus / "questions.parquet")
    job = ray.get_runtime_context().get_job_id()
    with ThreadPoolExecutor(1) as thread:
        night = thread.submit(rahgnn.backfill, corpus=corpus, store=store).result()
    assert ray.is_initialized() and ray.get_runtime_context().get_job_id() == job
    assert [night[key] for key in ("generated", "new", "kept", "removed", "no_longer_answered")] == [0, 0, 76, 4, 0]
    assert sum(night["statuses_before"].values()) == 80
    catalogue = pl.read_parquet(store / "catalogue/products.parquet")
    assert len(catalogue) == 19 and gone not in catalogue["product_id"]


def test_two_threads_each_get_a_private_ray_in_a_program_that_imported_ray_first():
    script = """
import os
from concurrent.futures import ThreadPoolExecutor
for name in [name for name in os.environ if name.startswith("RAY_")]:  # such as those of the other tests' Ray
    del os.environ[name]
import ray
from rahgnn.config import Config
from rahgnn.pipeline.job import Job

def node(_):
    with Job(Config()) as job:
        return job.cluster.machines[0].node_id, ray.util.get_node_ip_address()

with ThreadPoolExecutor(2) as threads:
    nodes, addresses = zip(*threads.map(node, range(2)))
print(len(set(nodes)), *addresses, ray.is_initialized(), "RAY_AUTH_TOKEN" in os.environ)
"""
    assert python(script).split() == ["2", "127.0.0.1", "127.0.0.1", "False", "False"]
