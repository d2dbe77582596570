"""One model to train, as any node needs to know it, and where its checkpoints go."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import ray
import torch

from jobmtl.cluster.resources import Plan
from jobmtl.cluster.session import on_this_node
from jobmtl.config import Config
from jobmtl.errors import TrainingError
from jobmtl.model.runtime import dedicate_process
from jobmtl.storage import StoragePath
from jobmtl.training.checkpoint import CheckpointFolder
from jobmtl.training.events import Event, Trained
from jobmtl.training.loop import train_alone
from jobmtl.training.prepare import Prepared

# How often a model goes on from its checkpoint after losing a worker, before it has failed.
RESTARTS = 5


class _CheckpointActor:
    """Reads and writes checkpoints beside the driver, so workers need no shared disk or bucket.

    Ray's own checkpoints need one of those, and offer only the latest, even when it is damaged.
    """

    def __init__(self, path: StoragePath) -> None:
        self._path = path
        self._discarded: set[str] = set()

    def save(self, name: str, content: bytes) -> None:
        # The workers of a pruned trial take a moment to stop.
        if name not in self._discarded:
            CheckpointFolder(self._path / name).save(content)

    def latest(self, name: str) -> bytes | None:
        return CheckpointFolder(self._path / name).latest()

    def discard(self, name: str) -> None:
        self._discarded.add(name)
        (self._path / name).remove()

    def is_discarded(self, name: str) -> bool:
        return name in self._discarded


@dataclass(frozen=True)
class RemoteCheckpoints:
    """One model's `CheckpointStore`, which any node can use."""

    actor: Any
    name: str = "model"

    @classmethod
    def under(cls, path: StoragePath) -> "RemoteCheckpoints":
        remote = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=3, **on_this_node())
        return cls(remote(_CheckpointActor).remote(path))

    def named(self, name: str) -> "RemoteCheckpoints":
        return replace(self, name=name)

    def save(self, content: bytes) -> None:
        ray.get(self.actor.save.remote(self.name, content))

    def latest(self) -> bytes | None:
        content: bytes | None = ray.get(self.actor.latest.remote(self.name))
        return content

    def discard(self) -> None:
        ray.get(self.actor.discard.remote(self.name))

    def is_discarded(self) -> bool:
        """If so, the model's trial was pruned, and its workers should stop."""
        return bool(ray.get(self.actor.is_discarded.remote(self.name)))


@dataclass(frozen=True)
class Job:
    prepared: "ray.ObjectRef[Prepared]"
    config: Config
    plan: Plan
    checkpoints: RemoteCheckpoints
    deadline: float | None = None

    @classmethod
    def of(cls, prepared: Prepared, plan: Plan, checkpoints: StoragePath) -> "Job":
        """The examples go into the object store once, for every worker of every trial."""
        return cls(ray.put(prepared), prepared.config, plan, RemoteCheckpoints.under(checkpoints))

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
