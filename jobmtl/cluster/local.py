"""This process as a run's only worker. It needs no Ray, which takes twenty seconds to start."""

import math
import sys
from collections.abc import Callable
from typing import TypeVar

import joblib
import torch

from jobmtl.cluster import cluster_address
from jobmtl.cluster.resources import Plan, plan
from jobmtl.config.tree import ResourcesConfig
from jobmtl.errors import TrainingError
from jobmtl.model.runtime import dedicated_process

Result = TypeVar("Result")


def needs_ray(workers: int) -> bool:
    """A cluster that the user named, or a Ray that the caller started, is used for any run."""
    ray = sys.modules.get("ray")
    return workers > 1 or cluster_address() is not None or bool(ray and ray.is_initialized())


def local_plan(config: ResourcesConfig) -> Plan:
    # joblib's count follows the process's affinity and its container's limit.
    machine = {"CPU": joblib.cpu_count(), "GPU": torch.cuda.device_count(), "memory": math.inf}
    return plan(config, [machine], workers=1)


def run_here(plan: Plan, work: Callable[[torch.device], Result]) -> Result:
    with dedicated_process(plan.cpus):
        return work(device_of(plan))


def device_of(plan: Plan) -> torch.device:
    if plan.gpus and not torch.cuda.is_available():
        raise TrainingError(
            "Ray gave a worker a GPU, but torch can't use it. "
            "Install a CUDA build of torch, or add --set resources.gpus=0."
        )
    return torch.device("cuda" if plan.gpus else "cpu")
