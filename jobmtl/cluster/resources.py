"""How many CPUs and GPUs each worker gets, and how many trials fit at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ray

from jobmtl.cluster.session import cluster_address
from jobmtl.config.tree import ResourcesConfig
from jobmtl.errors import SettingsError

# More threads don't speed up a GRU's small products, and a GPU only needs feeding.
_MAX_CPUS = 8
_CPUS_FOR_A_GPU = 2


@dataclass(frozen=True)
class Plan:
    workers: int
    cpus: int
    gpus: int
    runs_at_once: int
    is_private: bool
    """Whether this is a Ray that jobmtl started, on this machine alone."""


def in_words(cpus: int, gpus: int) -> str:
    return f"{cpus} CPU" + "s" * (cpus > 1) + " and a GPU" * gpus


def plan_for_cluster(config: ResourcesConfig, workers: int, runs: int) -> Plan:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return plan(config, nodes, workers, runs, is_private=cluster_address() is None)


def plan(
    config: ResourcesConfig,
    nodes: Sequence[Mapping[str, float]],
    workers: int,
    runs: int = 1,
    is_private: bool = True,
) -> Plan:
    """A user's cluster is trusted to add nodes, if the settings say what to ask it for."""
    has_gpus = any(node.get("GPU", 0) >= 1 for node in nodes)
    gpus = int(has_gpus) if config.gpus is None else config.gpus

    def places(cpus: int) -> int:
        return sum(
            int(min(node.get("CPU", 0) // cpus, node.get("GPU", 0) if gpus else float("inf")))
            for node in nodes
        )

    at_once = min(runs, places(config.cpus or 1) // workers)
    if at_once == 0:
        if not is_private and config != ResourcesConfig():
            return Plan(workers, config.cpus or 1, gpus, runs, is_private)
        each = in_words(config.cpus or 1, gpus)
        raise SettingsError(
            f"There is room for {places(config.cpus or 1)} workers with {each} each, "
            f"not {workers}. Lower --workers, resources.cpus or resources.gpus."
        )
    most = _CPUS_FOR_A_GPU if gpus else _MAX_CPUS
    cpus = config.cpus or max(n for n in range(1, most + 1) if places(n) >= workers * at_once)
    return Plan(workers, cpus, gpus, at_once, is_private)
