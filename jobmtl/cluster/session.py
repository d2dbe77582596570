"""Joining the user's Ray cluster, or starting a private Ray that stays on loopback."""

import logging
import os
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import ray

from jobmtl.cluster import cluster_address, ray_compat
from jobmtl.cluster.resources import Plan, plan
from jobmtl.config.tree import ResourcesConfig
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


@dataclass(frozen=True)
class Cluster:
    is_private: bool
    """Whether jobmtl started this Ray, on this machine alone."""

    def plan(self, config: ResourcesConfig, workers: int, runs: int = 1, memory: int = 0) -> Plan:
        return plan(config, node_resources(), workers, runs, memory, self.is_private)


def node_resources() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


@contextmanager
def ray_session(metrics_port: int | None = None) -> Iterator[Cluster]:
    """Uses the Ray that this process already has, if any. On the way out, stops what it started."""
    with ExitStack() as stack:
        stack.enter_context(environment(_DRIVER_ENVIRONMENT))
        on_sigterm, address = signal.getsignal(signal.SIGTERM), cluster_address()
        cluster = Cluster(is_private=not (address or ray.is_initialized()))
        if cluster.is_private:
            stack.enter_context(environment(LOOPBACK_ENVIRONMENT | {"RAY_TMPDIR": _ray_folder()}))
            stack.enter_context(ray_compat.node_on_loopback())
            stack.callback(ray.shutdown)
            ray_compat.start_ray(metrics_port, **_QUIET)
        elif address and not ray.is_initialized():
            stack.callback(ray.shutdown)
            _join(address)
        # Tune would print a traceback for each lost worker, although the worker is replaced.
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
        # Ray has just taken SIGTERM over, to print a native stack trace.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm or signal.SIG_DFL)
        yield cluster


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Sets `variables`. Afterwards the environment is as before, whatever Ray added to it."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _join(address: str) -> None:
    try:
        ray.init(address=address, **_QUIET)
    except ConnectionError:
        raise SettingsError(
            f"No Ray cluster answers at RAY_ADDRESS={address}. "
            "Start it, or unset RAY_ADDRESS to run on this machine."
        ) from None


def _ray_folder() -> str:
    """Ray keeps its sockets in this folder, so its path must be short and plain."""
    asked = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    return asked if re.fullmatch(r"[\w./-]{1,32}", asked, re.ASCII) else "/tmp"


def failure_cause(error: BaseException) -> str:
    """What went wrong in a worker, in one line, without the traceback that Ray adds."""
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, JobmtlError):
        return str(cause)
    if isinstance(cause, ray.exceptions.OutOfMemoryError):
        return "A node ran out of memory. Raise resources.memory_gb, or lower train.batch_size."
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{lines[-1] if lines else type(error).__name__} (Ray's logs may have more.)"
