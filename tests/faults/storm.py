"""Nights with a fault each, on three Ray nodes and a real SeaweedFS, while a storefront keeps reading.

    python -m tests.faults.storm STORE [--faults 30] [--seed 0]

STORE is the sample's, after `rahgnn run`; its model is borrowed. `weed` must be on the PATH.
"""

import argparse
import io
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import polars as pl
import psutil
import pyarrow.parquet as pq
from botocore.exceptions import BotoCoreError, ClientError

from rahgnn.answer_table import ANSWERS
from rahgnn.sample.shop import make_shop
from tests.faults.relay import Relay
from tests.servers import AWS, RayCluster, Seaweed, end, s3_client, start, until

FAULTS = ["kill_worker", "kill_node", "kill_driver", "stop_s3", "fail_writes", "second_run", "stall_driver"]
BUCKET, PRODUCTS, HANG_SECONDS = "shop", 90, 300


class Storm(ExitStack):
    def __init__(self, sample_store, seed):
        super().__init__()
        try:
            self._set_up(sample_store, seed)
        except BaseException:
            self.close()
            raise

    def _set_up(self, sample_store, seed):
        self.chance, self.nights, self.problems, self.polls = random.Random(seed), 0, [], 0
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.s3 = Seaweed(self.folder)
        self.callback(self.s3.stop)
        self.relay, self.client = Relay(self.s3.endpoint, seed), s3_client(self.s3.endpoint)
        self.callback(self.relay.shutdown)
        self.client.create_bucket(Bucket=BUCKET)
        for path in [sample_store / "store.json", *(sample_store / "models").rglob("*.*")]:
            self.client.put_object(Bucket=BUCKET, Key=f"store/{path.relative_to(sample_store)}", Body=path.read_bytes())
        self.cluster = RayCluster(self.folder, 0, AWS | {"AWS_ENDPOINT_URL": self.relay.endpoint})
        self.callback(self.cluster.stop)
        self.workers = [self.cluster.add_node(1) for _ in range(2)]
        self.shop, self.revisions = make_shop(PRODUCTS, seed=1), {}
        self.tonight, self.must_stay, self.restarts = set(), set(), 0

        self.export()
        began, writes = time.monotonic(), self.relay.writes
        assert self.finish(self.backfill()) == 0
        self.usual_seconds, self.usual_writes = time.monotonic() - began, self.relay.writes - writes
        self.over = threading.Event()
        self.callback(self.over.set)
        threading.Thread(target=self.storefront, daemon=True).start()

    def export(self):
        """Half of the products get new review ids, which their answers must then cite. A few questions come and go."""
        self.nights += 1
        self.revisions |= {f"p{n}": self.nights for n in self.chance.sample(range(PRODUCTS), PRODUCTS // 2)}
        revision = pl.col("product_id").replace_strict(self.revisions, default=0)
        questions = self.shop["questions"].select("question_id", "product_id", "question")
        questions = questions.sample(len(questions) - 8, seed=self.chance.getrandbits(32))
        tables = {
            "questions": questions,
            "reviews": self.shop["reviews"].with_columns(review_id=pl.format("{}@{}", "review_id", revision)),
            "attributes": self.shop["attributes"],
        }
        for name, table in tables.items():
            table.write_parquet(data := io.BytesIO())
            self.client.put_object(Bucket=BUCKET, Key=f"night{self.nights}/{name}.parquet", Body=data.getvalue())
        self.must_stay = self.tonight & set(questions["question_id"])
        self.tonight = set(questions["question_id"])

    def backfill(self):
        places = ["--corpus", f"s3://{BUCKET}/night{self.nights}", "--store", f"s3://{BUCKET}/store"]
        command = [sys.executable, "-m", "rahgnn", "backfill", *places]
        process = start(command, env=self.cluster.environment, stderr=subprocess.PIPE, text=True)
        self.callback(lambda: process.poll() is None and end(process))
        return process

    def finish(self, process):
        _, errors = process.communicate(timeout=HANG_SECONDS)
        if process.returncode > 0:
            print("   ", errors.strip().splitlines()[-1][:200], flush=True)
        if "Traceback" in errors:
            self.problems.append(errors)
        return process.returncode

    def read(self):
        listed = self.client.list_objects_v2(Bucket=BUCKET, Prefix="store/answers/")["Contents"]
        bodies = [self.client.get_object(Bucket=BUCKET, Key=entry["Key"])["Body"].read() for entry in listed]
        tables = [pq.read_table(io.BytesIO(body)) for body in bodies]
        assert len(tables) == 16 and all(table.schema == ANSWERS for table in tables), "files are missing or unlike"
        rows = pl.concat(map(pl.DataFrame, tables))
        assert rows["question_id"].is_unique().all(), "a question is there twice"
        return rows

    def storefront(self):
        while not self.over.wait(0.2):
            try:
                before, restarts = self.must_stay, self.restarts
                seen = set(self.read()["question_id"])
                assert before & self.must_stay <= seen, "an answer was lost"
                self.polls += 1
            except (BotoCoreError, ClientError):
                pass  # S3 is stopped
            except Exception as error:
                # While it stops or starts, SeaweedFS can list a full bucket as empty.
                if not (isinstance(error, KeyError) and (restarts % 2 or restarts != self.restarts)):
                    self.problems.append(repr(error))

    def night(self, fault):
        self.export()
        run, began, writes = self.backfill(), time.monotonic(), self.relay.writes
        # Writes come in a burst at the end, which a moment drawn by the clock alone would seldom hit.
        by_clock, share = fault == "kill_worker" or self.chance.random() < 0.5, self.chance.uniform(0.1, 0.9)
        while run.poll() is None and share > (
            (time.monotonic() - began) / self.usual_seconds
            if by_clock
            else (self.relay.writes - writes) / self.usual_writes
        ):
            time.sleep(0.002)
        if run.poll() is not None:  # over before the fault: that night does not count
            self.usual_seconds = min(self.usual_seconds, time.monotonic() - began)
            assert self.finish(run) == 0
            return self.night(fault)
        moment = f"{time.monotonic() - began:.1f} s and {self.relay.writes - writes} writes in"
        codes = [*(getattr(self, fault)(run) or []), self.finish(run)]
        if 0 not in codes:
            codes.append(self.finish(self.backfill()))
        print(f"{fault}, {moment}: exits {codes}, {time.monotonic() - began:.0f} s", flush=True)
        assert 0 in codes, "the next run did not succeed"
        (rows,) = until(lambda: [self.read()], 30)
        assert set(rows["question_id"]) == self.tonight
        cited = rows.explode("evidence").unnest("evidence").filter(kind="review")
        assert len(cited) and all(
            id.endswith(f"@{self.revisions.get(p, 0)}") for p, id in cited["product_id", "id"].rows()
        )
        assert not self.problems, self.problems[0]

    def kill_worker(self, run):
        def busy():
            processes = [child for node in self.workers for child in psutil.Process(node.pid).children(recursive=True)]
            titles = {process: " ".join(process.cmdline()) for process in processes}
            return [p for p, title in titles.items() if title.startswith("ray::") and "Map" in title]

        with suppress(psutil.NoSuchProcess):
            victims = until(lambda: busy() or run.poll() is not None)
            if victims is not True:
                self.chance.choice(victims).kill()

    def kill_node(self, _):
        node = self.workers.pop(self.chance.randrange(2))
        for process in psutil.Process(node.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        end(node)
        self.workers.append(self.cluster.add_node(1))

    def kill_driver(self, run):
        run.kill()

    def stop_s3(self, _):
        self.restarts += 1  # odd during one
        self.s3.stop(signal.SIGTERM)
        time.sleep(self.chance.uniform(1, 10))
        self.s3.start()
        self.restarts += 1

    def fail_writes(self, run):
        self.relay.failing = True
        run.wait(HANG_SECONDS)
        self.relay.failing = False

    def second_run(self, _):
        return [self.finish(self.backfill())]

    def stall_driver(self, run):
        """It wakes once another run has taken over. Its actors may hold every CPU, so that run may not end first."""
        os.kill(run.pid, signal.SIGSTOP)
        other = self.backfill()
        with suppress(subprocess.TimeoutExpired):
            other.wait(40)
        os.kill(run.pid, signal.SIGCONT)
        return [self.finish(other)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--faults", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with Storm(arguments.store, arguments.seed) as storm:
        for number in range(arguments.faults):
            storm.night(FAULTS[number % len(FAULTS)])
        print(f"{arguments.faults} faults and {storm.polls} reads: nothing torn, doubled, lost or hung")


if __name__ == "__main__":
    main()
