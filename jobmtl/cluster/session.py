"""Joining the user's Ray cluster, or starting a private Ray that stays on loopback."""

import logging
import os
import re
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._private.node import Node

from jobmtl.cluster import cluster_address
from jobmtl.errors import JobmtlError, SettingsError

_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"

LOOPBACK_ENVIRONMENT = {
    # Despite its name, on any system: the node's address is 127.0.0.1, and nothing binds wider.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
}
_DRIVER_ENVIRONMENT = {
    # Otherwise each of the controller's steps, from start to shutdown, takes two seconds.
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.25",
    # Otherwise a search that was interrupted looks like one that finished.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    # Tune's newer output prints a banner among the results, however quiet it is told to be.
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
}
# jobmtl reports progress and failures itself; the workers' logs stay in Ray's log folder.
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def on_this_node() -> dict[str, Any]:
    """Options for an actor or a task that needs this machine's disk, or must outlive the others."""
    return {"label_selector": {"ray.io/node-id": ray.get_runtime_context().get_node_id()}}


@contextmanager
def ray_session(metrics_port: int | None = None) -> Iterator[None]:
    """On the way out, stops whatever it started."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, _DRIVER_ENVIRONMENT))
        if address := cluster_address():
            stack.callback(ray.shutdown)
            _join(address)
        else:
            stack.enter_context(_kept_to_loopback())
            stack.callback(ray.shutdown)
            ray.init(
                address="local",
                include_dashboard=False,
                _metrics_export_port=metrics_port,
                **_QUIET,
            )
        # It would print a traceback for each lost worker, which is replaced.
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
        # Ray has just taken SIGTERM over, to print a native stack trace. End as on Ctrl-C instead.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        yield


def _join(address: str) -> None:
    try:
        ray.init(address=address, **_QUIET)
    except ConnectionError:
        raise SettingsError(
            f"No Ray cluster answers at RAY_ADDRESS={address}. "
            "Start it, or unset RAY_ADDRESS to run on this machine."
        ) from None


def _ray_folder() -> str:
    """Ray keeps its sockets there, whose paths have room for few characters, and plain ones."""
    asked = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    return asked if re.fullmatch(r"[\w./-]{1,32}", asked, re.ASCII) else "/tmp"


@contextmanager
def _kept_to_loopback() -> Iterator[None]:
    with (
        patch.dict(os.environ, LOOPBACK_ENVIRONMENT | {"RAY_TMPDIR": _ray_folder()}),
        # This process read the first of those variables when it imported Ray.
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage statistics off, Ray still starts the dashboard's process,
        # which asks cloud metadata addresses where it runs. No setting stops that.
        patch.object(Node, "start_api_server"),
    ):
        yield


def failure_cause(error: BaseException) -> str:
    """Without the traceback that Ray puts in the message."""
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, JobmtlError):
        return str(cause)
    if isinstance(cause, ray.exceptions.OutOfMemoryError):
        return "A node ran out of memory. Raise resources.memory_gb, or lower train.batch_size."
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{lines[-1] if lines else type(error).__name__} (Ray's logs may have more.)"
