"""A real cluster of several nodes, and an S3 server, both on loopback."""

import os
import sys
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

from pyarrow import fs
from ray._private import ray_constants
from ray._private.node import Node
from ray.cluster_utils import Cluster

from jobmtl.cluster.session import LOOPBACK_ENVIRONMENT
from jobmtl.demo import free_port
from tests.support import running, wait_for

_NODE = {"object_store_memory": 2**28, "include_dashboard": False}


@contextmanager
def several_nodes(*cpus, head_cpus=0):
    """A head, and a node for each number of CPUs. `RAY_ADDRESS` names it meanwhile."""
    with (
        # Short, since Ray keeps its sockets there.
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,
        patch.dict(os.environ, LOOPBACK_ENVIRONMENT | {"RAY_TMPDIR": folder}),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(Node, "start_api_server"),
    ):
        cluster = Cluster(
            True, head_node_args={"num_cpus": head_cpus} | _NODE, enable_token_auth=False
        )
        try:
            for count in cpus:
                add_node(cluster, num_cpus=count)
            os.environ["RAY_ADDRESS"] = cluster.address
            yield cluster
        finally:
            cluster.shutdown()


def add_node(cluster, **resources):
    return cluster.add_node(**_NODE, **resources)


@contextmanager
def bucket(log):
    port = free_port()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    server = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    with running(server, log), patch.dict(os.environ, environment):
        wait_for(lambda: "Running on" in log.read_text())
        address = environment["AWS_ENDPOINT_URL"]
        fs.S3FileSystem(endpoint_override=address, allow_bucket_creation=True).create_dir("board")
        yield "s3://board"
