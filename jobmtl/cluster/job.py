"""One model to train, as any node needs to know it."""

from collections.abc import Callable
from dataclasses import dataclass

import ray
import torch

from jobmtl.cluster.keeper import KeptCheckpoints
from jobmtl.cluster.resources import Plan
from jobmtl.config import Config
from jobmtl.errors import TrainingError
from jobmtl.model.process import dedicate_process
from jobmtl.training.events import Event, Trained
from jobmtl.training.loop import train_alone
from jobmtl.training.prepare import Prepared

# How often a model goes on from its checkpoint after losing a worker, before it has failed.
RESTARTS = 5


@dataclass(frozen=True)
class Job:
    prepared: "ray.ObjectRef[Prepared]"
    config: Config
    plan: Plan
    checkpoints: KeptCheckpoints
    deadline: float | None = None

    @classmethod
    def of(cls, prepared: Prepared, plan: Plan, checkpoints: KeptCheckpoints) -> "Job":
        """The examples go into the object store once, for every worker of every trial."""
        return cls(ray.put(prepared), prepared.config, plan, checkpoints)

    def set_up_worker(self) -> None:
        dedicate_process(self.plan.cpus)
        if self.plan.gpus and not torch.cuda.is_available():
            raise TrainingError(
                "Ray gave a worker a GPU, but torch can't use it. "
                "Install a CUDA build of torch, or add --set resources.gpus=0."
            )

    def train_here(self, prepared: Prepared, on_event: Callable[[Event], None]) -> Trained:
        """A lone worker needs none of Ray Train, which takes ten seconds to start."""
        self.set_up_worker()
        device = torch.device("cuda" if self.plan.gpus else "cpu")
        return train_alone(prepared, self.config, on_event, device, self.deadline, self.checkpoints)
