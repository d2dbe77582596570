"""One model to train, as any node needs to know it, and where its checkpoints go."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import ray
import torch

from jobmtl.cluster.local import Result, device_of, run_here
from jobmtl.cluster.resources import Plan
from jobmtl.cluster.session import failure_cause, on_this_node
from jobmtl.config import Config
from jobmtl.errors import TrainingError
from jobmtl.model.runtime import dedicate_process
from jobmtl.storage import StoragePath
from jobmtl.training.checkpoint import MODEL, CheckpointFolder
from jobmtl.training.events import Event, Trained
from jobmtl.training.loop import train_alone
from jobmtl.training.prepare import Prepared
from jobmtl.training.schedule import planned_epochs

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
    name: str = MODEL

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
    rows: int
    deadline: float | None = None

    @classmethod
    def of(cls, prepared: Prepared, plan: Plan, checkpoints: StoragePath) -> "Job":
        """The examples go into the object store once, for every worker of every trial."""
        store = RemoteCheckpoints.under(checkpoints)
        return cls(ray.put(prepared), prepared.config, plan, store, len(prepared.examples))

    @property
    def epochs(self) -> int:
        return planned_epochs(self.config, self.rows, self.plan.workers)

    def set_up_worker(self) -> torch.device:
        dedicate_process(self.plan.cpus)
        return device_of(self.plan)

    def train_on(
        self, device: torch.device, prepared: Prepared, on_event: Callable[[Event], None]
    ) -> Trained:
        """A lone worker needs none of Ray Train, which takes ten seconds to start."""
        return train_alone(prepared, self.config, on_event, device, self.deadline, self.checkpoints)


def run_on_worker(plan: Plan, work: Callable[[torch.device], Result]) -> Result:
    """On a device like those that trained: the driver of a cluster may have no GPU."""
    if plan.is_private:
        return run_here(plan, work)
    task: Any = ray.remote(max_retries=RESTARTS, **plan.task_options)(run_here)
    try:
        result: Result = ray.get(task.remote(plan, work))
    except ray.exceptions.RayError as error:
        raise TrainingError(f"A worker failed: {failure_cause(error)}") from None
    return result
