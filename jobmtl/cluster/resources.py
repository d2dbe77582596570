"""What each worker gets of the cluster, and how many models train at once."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ray

from jobmtl.cluster import cluster_address
from jobmtl.config.tree import ResourcesConfig
from jobmtl.errors import SettingsError

Nodes = Sequence[Mapping[str, float]]

# More threads don't speed up a GRU's small products, and a GPU only needs feeding.
_MAX_CPUS = 8
_CPUS_FOR_A_GPU = 2
_GB = 2**30


@dataclass(frozen=True)
class Plan:
    workers: int
    cpus: int
    gpus: int
    runs_at_once: int
    is_private: bool
    """Whether this is a Ray that jobmtl started, on this machine alone."""
    memory: int = 0
    """Bytes that Ray sets aside for each worker."""

    def __str__(self) -> str:
        workers = f"{self.workers} worker" + "s" * (self.workers > 1)
        at_once = f", {self.runs_at_once} models at a time" * (self.runs_at_once > 1)
        return f"{workers} with {_in_words(self.cpus, self.gpus)}{at_once}"

    @property
    def task_options(self) -> dict[str, Any]:
        return {"num_cpus": self.cpus, "num_gpus": self.gpus, "memory": self.memory}

    @property
    def bundle(self) -> dict[str, float]:
        return {"CPU": self.cpus, "GPU": self.gpus, "memory": self.memory}


def plan_for_cluster(
    config: ResourcesConfig, workers: int, runs: int = 1, estimate: int = 0
) -> Plan:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return plan(config, nodes, workers, runs, estimate, is_private=cluster_address() is None)


def plan(
    config: ResourcesConfig,
    nodes: Nodes,
    workers: int,
    runs: int = 1,
    estimate: int = 0,
    is_private: bool = True,
) -> Plan:
    """`estimate` is a worker's memory. Being only that, it slows a run down but refuses none."""
    has_gpus = any(node.get("GPU", 0) >= 1 for node in nodes)
    gpus = _declared("JOBMTL_GPUS", int(has_gpus), 1) if config.gpus is None else config.gpus
    memory = int((config.memory_gb or 0) * _GB)
    most_cpus = _CPUS_FOR_A_GPU if gpus else _MAX_CPUS

    # Ray doesn't say whether a cluster can grow, so its settings do.
    if not is_private and (grows_to := _declared("JOBMTL_MAX_WORKERS", 0, math.inf)):
        if workers > grows_to:
            raise SettingsError(
                f"The cluster grows to {grows_to} workers, not {workers}. Lower --workers."
            )
        cpus = config.cpus or (most_cpus if gpus else 1)
        return Plan(workers, cpus, gpus, min(runs, grows_to // workers), is_private, memory)

    def room(cpus: int, memory: int) -> int:
        needs = {"CPU": cpus, "GPU": gpus, "memory": memory}.items()
        return sum(int(min(n.get(kind, 0) // each for kind, each in needs if each)) for n in nodes)

    least_cpus = config.cpus or 1
    if room(least_cpus, memory) < workers:
        each = _in_words(least_cpus, gpus) + f" and {config.memory_gb} GB" * bool(memory)
        remedy = "" if is_private else " If the cluster autoscales, set JOBMTL_MAX_WORKERS."
        raise SettingsError(
            f"There is room for {room(least_cpus, memory)} workers with {each} each, "
            f"not {workers}. Lower --workers, or the settings under resources.{remedy}"
        )
    memory = memory or estimate
    at_once = min(runs, room(least_cpus, memory) // workers)
    if at_once == 0:
        at_once, memory = 1, 0
    fitting = (n for n in range(1, most_cpus + 1) if room(n, memory) >= workers * at_once)
    return Plan(workers, config.cpus or max(fitting), gpus, at_once, is_private, memory)


def _declared(name: str, otherwise: int, most: float) -> int:
    if not (value := os.environ.get(name, "").strip()):
        return otherwise
    if not value.isdecimal() or int(value) > most:
        wanted = "a whole number" if most > 1 else "0 or 1"
        raise SettingsError(f"{name} can't be {value}. Set it to {wanted}.")
    return int(value)


def _in_words(cpus: int, gpus: int) -> str:
    return f"{cpus} CPU" + "s" * (cpus > 1) + " and a GPU" * gpus
