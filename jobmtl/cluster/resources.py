"""What each worker gets of the cluster, and how many models train at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jobmtl.cluster import declared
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
        workers = f"{self.workers} workers" if self.workers > 1 else "1 worker"
        at_once = f", {self.runs_at_once} models at a time" if self.runs_at_once > 1 else ""
        return f"{workers} with {_in_words(self.cpus, self.gpus)}{at_once}"

    @property
    def task_options(self) -> dict[str, Any]:
        return {"num_cpus": self.cpus, "num_gpus": self.gpus, "memory": self.memory}

    @property
    def bundle(self) -> dict[str, float]:
        return {"CPU": self.cpus, "GPU": self.gpus, "memory": self.memory}


def how_many_fit(nodes: Nodes, needs: Mapping[str, float]) -> int:
    """How many workers or replicas with these `needs` the nodes have room for."""
    # The margin lets ten of 0.1 GPUs fit in one.
    return sum(
        int(min(node.get(kind, 0) / each for kind, each in needs.items() if each) + 1e-9)
        for node in nodes
    )


def plan(
    config: ResourcesConfig,
    nodes: Nodes,
    workers: int,
    runs: int = 1,
    estimate: int = 0,
    is_private: bool = True,
) -> Plan:
    """`estimate` is a worker's memory in bytes. It limits parallelism, but never refuses a run."""
    has_gpus = any(node.get("GPU", 0) >= 1 for node in nodes)
    gpus = declared("JOBMTL_GPUS", int(has_gpus), 1) if config.gpus is None else config.gpus
    memory = int((config.memory_gb or 0) * _GB)
    most_cpus = _CPUS_FOR_A_GPU if gpus else _MAX_CPUS

    # Ray doesn't say whether a cluster can grow, so its settings do.
    if not is_private and (grows_to := declared("JOBMTL_MAX_WORKERS", 0)):
        if workers > grows_to:
            raise SettingsError(
                f"The cluster grows to {grows_to} workers, not {workers}. Lower --workers."
            )
        cpus = config.cpus or (most_cpus if gpus else 1)
        return Plan(workers, cpus, gpus, min(runs, grows_to // workers), is_private, memory)

    def room(cpus: int, memory: int) -> int:
        return how_many_fit(nodes, {"CPU": cpus, "GPU": gpus, "memory": memory})

    least_cpus = config.cpus or 1
    if room(least_cpus, memory) < workers:
        each = _in_words(least_cpus, gpus) + (f" and {config.memory_gb} GB" if memory else "")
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


def _in_words(cpus: int, gpus: int) -> str:
    return (f"{cpus} CPUs" if cpus > 1 else "1 CPU") + (" and a GPU" if gpus else "")
