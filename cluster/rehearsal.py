"""What a user would type, and checks on what comes of it. rehearse.sh makes the hosts and runs this among them."""

import json
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import boto3
import polars as pl
import requests
import yaml
from ray.util import state

from rahgnn.sample.shop import write_shop

MODE, SERVER, HEAD, *WORKERS = sys.argv[1:]
CLUSTER_FILE = "cluster/on_premises.yaml"
UP = ("ray", "up", "--yes", "--disable-usage-stats", CLUSTER_FILE)
DASHBOARD = "http://127.0.0.1:8265"
PRODUCTS, STEPS = 34, 10
STARTED = time.monotonic()


def check(holds: object, promise: str, seen: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {promise}. Seen: {seen}")
    print(f"{time.monotonic() - STARTED:4.0f} s  ok: {promise}", flush=True)


def run(*command: str, seconds: int = 300) -> str:
    """Its output, which is also kept in commands.log."""
    with Path("/tmp/commands.log").open("a+") as log:
        print("$", *command, file=log, flush=True)
        start = log.tell()
        code = subprocess.run(["timeout", "--kill-after=5", str(seconds), *command], stdout=log, stderr=log).returncode
        log.seek(start)
        output = log.read()
    if code:
        sys.exit(f"{output[-4000:]}\nFAILED: {shlex.join(command)} exited with {code}.")
    return output


def start(name: str, *command: str) -> None:
    with Path(f"/tmp/{name}.log").open("w") as log:
        subprocess.Popen(command, stdout=log, stderr=log)


def wait_for(what: str, found: Callable[[], Any], seconds: int = 120) -> Any:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if result := found():
            return result
        time.sleep(1)
    sys.exit(f"FAILED: waited {seconds} s for {what}.")


def listens(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), 3):
        return True
    return False


def home_of(host: str) -> Path:
    return Path("/tmp/hosts", host, "home")


def serve_corpus() -> None:
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    identity = {"name": "shop", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    Path("/tmp/s3").mkdir()
    Path("/tmp/s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = ["-dir=/tmp/s3", f"-ip={SERVER}", "-s3", "-s3.config=/tmp/s3.json", "-master.volumeSizeLimitMB=1024"]
    start("s3", "weed", "server", *flags, "-volume.max=32", "-master.telemetry=false")
    (Path.home() / ".aws").mkdir()
    (Path.home() / ".aws/credentials").write_text(
        f"[default]\naws_access_key_id={key}\naws_secret_access_key={secret}\n"
    )
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://{SERVER}:8333", AWS_REGION="us-east-1", AWS_EC2_METADATA_DISABLED="true"
    )
    write_shop(corpus := Path("/tmp/corpus"), products=PRODUCTS)
    wait_for("the S3 server", lambda: listens(SERVER, 8333))
    s3 = boto3.client("s3")
    for bucket in ("exports", "answers"):
        s3.create_bucket(Bucket=bucket)
    for table in corpus.iterdir():
        s3.put_object(Bucket="exports", Key=f"corpus/{table.name}", Body=table.read_bytes())


def edit_a_copy() -> None:
    """Makes the edits that docs/cluster.md asks for, and works in that copy of the repository from then on."""
    repository, copy = Path(__file__).parent.parent, Path.home() / "checkout"
    config = yaml.safe_load((repository / CLUSTER_FILE).read_text())
    copy.mkdir()
    for name in config["file_mounts"].values():
        (shutil.copytree if (repository / name).is_dir() else shutil.copy)(repository / name, copy / name)
    os.chdir(copy)

    settings = {name: value for name, value in os.environ.items() if name.startswith("AWS_")} | {
        "RAHGNN_CORPUS": "s3://exports/corpus",
        "RAHGNN_STORE": "s3://answers/store",
        "NIGHTLY": "* * * * *",  # the head's cron is started only when the night is wanted
        "PREPARED_ENVIRONMENT": sys.prefix,
    }
    Path("cluster/settings.env").write_text(
        "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items())
    )
    Path("cluster/rahgnn.toml").write_text(f"max_steps = {STEPS}\n")
    for host, flags in {"head": "", "first": "--num-cpus=1", "second": "--num-cpus=1"}.items():
        if MODE == "gpu" and host == "second":
            flags += " --num-gpus=1"  # it keeps its CPU, so only the job's own placement keeps evidence away
        (home_of(host) / "rahgnn-machine.env").write_text(
            f"RAY_START_FLAGS='{flags} --object-store-memory=300000000'\n"
        )

    config["provider"] |= {"head_ip": HEAD, "worker_ips": WORKERS}
    config["auth"]["ssh_user"] = "root"
    config["file_mounts"]["~/.aws"] = "~/.aws"
    Path(CLUSTER_FILE).write_text(yaml.safe_dump(scaling_from_zero(config) if MODE == "zero" else config))


def scaling_from_zero(config: dict[str, Any]) -> dict[str, Any]:
    """The hosts stand in for EC2: the AWS file's autoscaler starts each as one of its node types, on demand."""
    from ray.autoscaler._private.local.config import LOCAL_CLUSTER_NODE_TYPE
    from ray.autoscaler._private.util import prepare_config

    aws = yaml.safe_load(Path("cluster/ray_cluster.yaml").read_text())
    # Ray leaves alone the node types of a config that it has already prepared.
    config = prepare_config(config | {"head_start_ray_commands": aws["head_start_ray_commands"]})
    kinds = config["available_node_types"]
    kinds[LOCAL_CLUSTER_NODE_TYPE] |= {"min_workers": 0, "max_workers": 0, "resources": {"CPU": 0}}
    for name in ("cpu", "gpu"):
        kind = aws["available_node_types"][name]
        resources = kind["resources"] | {"CPU": min(kind["resources"]["CPU"], 1)}
        told = f"RAY_OVERRIDE_RESOURCES={shlex.quote(json.dumps(resources))}"  # as the launcher does on AWS
        setup = [*config["worker_setup_commands"], f"echo {shlex.quote(told)} >>~/rahgnn-machine.env"]
        kinds[name] = kind | {
            "node_config": {},
            "resources": resources,
            "max_workers": 1,
            "worker_setup_commands": setup,
        }
    # EC2 would list the head among the cluster's machines.
    listed = {"state": "running", "tags": {"ray-node-type": "head", "ray-user-node-type": LOCAL_CLUSTER_NODE_TYPE}}
    listing = home_of("head").parent / f"ray/cluster-{config['cluster_name']}.state"
    listing.parent.mkdir()
    listing.write_text(json.dumps({HEAD: listed}))
    return config


def bring_up() -> None:
    run(*UP)
    start("tunnel", "ray", "dashboard", CLUSTER_FILE)
    wait_for("the tunnel", lambda: listens("127.0.0.1", 8265))
    os.environ["RAY_API_SERVER_ADDRESS"] = DASHBOARD
    nodes = {node.node_ip: node.resources_total for node in state.list_nodes(DASHBOARD)}
    expected = {HEAD} if MODE == "zero" else {HEAD, *WORKERS}
    check(set(nodes) == expected, f"`ray up` leaves a head and {len(expected) - 1} workers", nodes)
    check("CPU" not in nodes[HEAD], "the head offers no CPU", nodes)
    check(not listens(HEAD, 8265), "the dashboard and job port are closed to the network")
    status = requests.get(f"{DASHBOARD}/api/jobs/", timeout=30).status_code
    check(status == 401, "the job port refuses a request without the token", status)


def last_run() -> dict[str, Any]:
    records = boto3.resource("s3").Bucket("answers").objects.filter(Prefix="store/runs/")
    return json.load(max(records, key=lambda record: record.key).get()["Body"])


def train_and_backfill() -> None:
    run("ray", "job", "submit", "--", "python", "jobs/train.py")
    trained, workers = last_run(), 2 if MODE == "cpu" else 1
    check((trained["steps"], trained["workers"]) == (STEPS, workers), f"{STEPS} steps, workers: {workers}", trained)
    run("ray", "job", "submit", "--", "python", "jobs/backfill.py")
    answers = pl.read_parquet("s3://answers/store/answers/*.parquet")
    asked = pl.read_parquet("/tmp/corpus/questions.parquet").filter(pl.col("answer").is_null())
    check(
        len(asked) and sorted(answers["question_id"]) == sorted(asked["question_id"]),
        f"S3 has one row for each of the {len(asked)} open questions",
        answers,
    )
    written = answers.filter(pl.col("reason").ne_missing("model_error"), model=trained["model"])
    check(len(written) == len(answers), "the trained model wrote them all", answers)


def check_placement() -> None:
    """From Ray's own record of each task and actor."""
    nodes = state.list_nodes(DASHBOARD)
    address = {node.node_id: node.node_ip for node in nodes}
    with_gpu = {node.node_ip for node in nodes if "GPU" in node.resources_total}
    tasks = state.list_tasks(DASHBOARD, filters=[("type", "=", "NORMAL_TASK")], limit=10_000, detail=True)
    actors = state.list_actors(DASHBOARD, limit=10_000)
    ran = {
        "evidence": [task for task in tasks if task.required_resources.get("CPU")],
        "training": [actor for actor in actors if actor.class_name == "RayTrainWorker"],
        "inference": [actor for actor in actors if actor.class_name.startswith("MapWorker")],
    }
    check(len(with_gpu) == (MODE != "cpu"), f"logical GPUs are on {' and '.join(with_gpu) or 'no host'}", nodes)
    for work, units in ran.items():
        placed = [(unit.name or unit.class_name, address[unit.node_id]) for unit in units if unit.node_id]
        hosts = {host for _, host in placed}
        wanted = with_gpu if with_gpu and work != "evidence" else set(WORKERS) - with_gpu
        # So few questions may need only one of the inference actors.
        holds = hosts and hosts <= wanted if work == "inference" else hosts == wanted
        check(holds, f"{work} ran on {' and '.join(sorted(hosts))}, {len(placed)} in all", sorted(set(placed)))


def night() -> None:
    def finished() -> str | None:
        logs = [log.read_text() for log in sorted(home_of("head").glob("rahgnn-logs/*.log"))]
        return logs[0] if logs and ("' succeeded" in logs[0] or "' failed" in logs[0]) else None

    run("ray", "exec", CLUSTER_FILE, "env -i setsid /usr/sbin/cron")
    log = wait_for("cron's backfill", finished, 180)
    result = last_run()
    check(
        "' succeeded" in log and result["kept"] and not result["generated"], "cron's backfill keeps every answer", log
    )


def bring_up_again() -> None:
    """What a user does to change a setting, or after a reboot."""
    if MODE == "zero":
        return  # the stand-in for EC2 does not outlive its autoscaler
    with Path("cluster/settings.env").open("a") as settings:
        settings.write("NIGHTLY=\n")
    run(*UP)
    alive = {node.node_ip for node in state.list_nodes(DASHBOARD) if node.state == "ALIVE"}
    check(alive == {HEAD, *WORKERS}, "a second `ray up` gets the workers back", alive)
    table = run("ray", "exec", CLUSTER_FILE, "crontab -l")
    check("node.sh" not in table, "an empty NIGHTLY ends the schedule", table)


def bring_down() -> None:
    run("ray", "down", "--yes", CLUSTER_FILE)
    check(not listens(HEAD, 6379), "`ray down` stops the head")


if __name__ == "__main__":
    serve_corpus()
    edit_a_copy()
    bring_up()
    train_and_backfill()
    check_placement()
    night()
    bring_up_again()
    bring_down()
