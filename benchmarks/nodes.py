"""Times a first backfill on one Ray node of one core, and then on two, with corpus and store on a local S3 server.

PYTHONPATH=. python benchmarks/nodes.py CORPUS MODEL_STORE

It needs Linux, two cores and SeaweedFS's `weed`. The head's services and the driver share the first node's core.
"""

import argparse
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from peak import measured

from tests.servers import AWS, RayCluster, Seaweed, s3_client


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model_store", type=Path)
    given, cores, found = parser.parse_args(), sorted(os.sched_getaffinity(0)), {}
    with ExitStack() as after:
        server = Seaweed(Path(after.enter_context(tempfile.TemporaryDirectory())))
        after.callback(server.stop)
        os.environ.update(AWS, AWS_ENDPOINT_URL=server.endpoint)
        (client := s3_client(server.endpoint)).create_bucket(Bucket="shop")

        def upload(folder: Path, prefix: str, *patterns: str) -> None:
            for file in filter(Path.is_file, (file for pattern in patterns for file in folder.glob(pattern))):
                client.upload_file(str(file), "shop", f"{prefix}/{file.relative_to(folder)}")

        upload(given.corpus, "corpus", "**/*")
        os.sched_setaffinity(0, cores[:1])  # whatever is started inherits it
        cluster = RayCluster(Path(after.enter_context(tempfile.TemporaryDirectory())), head_cpus=1)
        after.callback(cluster.stop)
        os.environ.update(cluster.environment)
        for store in ("one", "two"):
            if store == "two":
                os.sched_setaffinity(0, cores[1:2])
                cluster.add_node(1)
                os.sched_setaffinity(0, cores[:1])
            upload(given.model_store, store, "models/**/*", "store.json")
            places = "--corpus", "s3://shop/corpus", "--store", f"s3://shop/{store}"
            night = measured(sys.executable, "-m", "rahgnn", "backfill", *places, "--json")
            found[store] = {"all": night["wall"], **night["seconds"]}
    print(json.dumps({"seconds": found, "gain": round(found["one"]["all"] / found["two"]["all"], 2)}))


if __name__ == "__main__":
    main()
