"""Real servers for the tests, on loopback. Each is ended by its own process group."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
from botocore.config import Config

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
AWS = {
    "AWS_ACCESS_KEY_ID": "test-key",
    "AWS_SECRET_ACCESS_KEY": "test-secret-value",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
# `ray start`, which otherwise refuses a second node where Ray is told to stay on loopback.
_RAY_ON_LOOPBACK = """
from ray._private import ray_constants, services
from ray.scripts.scripts import main
ray_constants.ENABLE_RAY_CLUSTER, services.get_node_ip_address = True, lambda *_: "127.0.0.1"
main()
"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def until(condition, seconds=120):
    """Returns the condition's first true value. An exception counts as not yet."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except Exception as error:
            last = error
        time.sleep(0.1)
    raise TimeoutError(condition) from last


def start(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([str(part) for part in command], start_new_session=True, **quiet | options)


def end(process, how=signal.SIGKILL):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    process.wait()


def s3_client(endpoint):
    key, secret, region, _ = AWS.values()
    config = Config(retries={"total_max_attempts": 1}, read_timeout=60, request_checksum_calculation="when_required")
    return boto3.Session(key, secret, region_name=region).client("s3", endpoint_url=endpoint, config=config)


class Seaweed:
    def __init__(self, folder):
        self.folder, ports = folder, free_ports(8)
        names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        self.ports = [f"{name}={port}" for name, port in zip(names, ports, strict=True)]
        self.endpoint = f"http://127.0.0.1:{ports[0]}"
        self.start()

    def start(self):
        where = [f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0", *self.ports]
        sizes = ["-master.volumeSizeLimitMB=256", "-volume.max=2000", "-volume.preStopSeconds=0"]
        sizes.append("-master.electionTimeout=1s")  # or the first write waits 20 seconds for a leader
        self.process = start(["weed", "server", "-s3", *where, *sizes], cwd=self.folder, env=os.environ | AWS)
        s3, bucket = s3_client(self.endpoint), f"ready-{secrets.token_hex(4)}"
        until(lambda: s3.create_bucket(Bucket=bucket))
        until(lambda: s3.put_object(Bucket=bucket, Key="ready", Body=b"yes" * 1000))

    def stop(self, how=signal.SIGKILL):
        end(self.process, how)


class RayCluster:
    """Started as a user would, with `ray start`. `environment` is what a client of it needs."""

    def __init__(self, folder, head_cpus, environment=None, dashboard=False):
        (folder / "ray_bootstrap_config.yaml").write_text("{}")  # or the head would ask the cloud who hosts it
        port, dashboard_port = free_ports(2)
        self._base = os.environ | (environment or {}) | {
            "HOME": str(folder),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }  # fmt: skip
        self.address, self.nodes = f"127.0.0.1:{port}", []
        self.environment = self._base | {"RAY_ADDRESS": self.address}
        head = ["--head", f"--port={port}", f"--include-dashboard={dashboard}", f"--dashboard-port={dashboard_port}"]
        self._node(head, head_cpus)

    def add_node(self, cpus):
        return self._node([f"--address={self.address}"], cpus)

    def _node(self, role, cpus):
        ports = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        size = [f"--num-cpus={cpus}", "--object-store-memory=300000000"]
        environment = self._base | {"PYTHONUNBUFFERED": "1"}
        command = [sys.executable, "-c", _RAY_ON_LOOPBACK, "start", "--block", *role, *ports, *size]
        node = start(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)
        self.nodes.append(node)
        assert any("block forever" in line for line in node.stdout), "the node did not start"
        return node

    def stop(self):
        for node in reversed(self.nodes):
            end(node)
