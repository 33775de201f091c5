import os
import secrets
import shutil

import pytest
from moto.server import ThreadedMotoServer

from tests.servers import AWS, Seaweed, s3_client

# Two test processes share the cores, and torch's threads are many times slower when they must wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share the sample's model go to one process, and all others to the second."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("sample" if "sample_run" in item.fixturenames else "other"))


@pytest.fixture(autouse=True, scope="session")
def _nothing_of_the_users(tmp_path_factory):
    """No test may reach a developer's own cluster, store, cache or AWS account."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "RAHGNN_")) or name == "RAY_ADDRESS":
                patch.delenv(name)
        for name, value in AWS.items():
            patch.setenv(name, value)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    """A real SeaweedFS where `weed` is installed, and moto otherwise."""
    if shutil.which("weed"):
        server = Seaweed(tmp_path_factory.mktemp("seaweed"))
        yield server.endpoint
    else:
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3_url(s3_endpoint, monkeypatch):
    """A new, empty bucket."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    bucket = f"bucket-{secrets.token_hex(4)}"
    s3_client(s3_endpoint).create_bucket(Bucket=bucket)
    return f"s3://{bucket}"


@pytest.fixture(params=["folder", "s3"])
def store_url(request, tmp_path):
    return str(tmp_path / "store") if request.param == "folder" else f"{request.getfixturevalue('s3_url')}/a/store"
