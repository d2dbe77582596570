"""Checkpoints pass through an actor beside the driver, so workers need no shared disk or bucket.

Ray's own checkpoints need both, and offer only the latest, even when it is damaged.
"""

from dataclasses import dataclass, replace
from typing import Any

import ray

from jobmtl.cluster.session import on_this_node
from jobmtl.data.place import Place
from jobmtl.training.checkpoints import Checkpoints


class _Keeper:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._discarded: set[str] = set()

    def save(self, name: str, content: bytes) -> None:
        # The workers of a pruned trial take a moment to stop.
        if name not in self._discarded:
            Checkpoints(self._place / name).save(content)

    def latest(self, name: str) -> bytes | None:
        return Checkpoints(self._place / name).latest()

    def discard(self, name: str) -> None:
        self._discarded.add(name)
        (self._place / name).remove()

    def is_discarded(self, name: str) -> bool:
        return name in self._discarded


@dataclass(frozen=True)
class KeptCheckpoints:
    """One model's, from any node."""

    keeper: Any
    name: str = "model"

    @classmethod
    def under(cls, place: Place) -> "KeptCheckpoints":
        actor = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=3, **on_this_node())
        return cls(actor(_Keeper).remote(place))

    def named(self, name: str) -> "KeptCheckpoints":
        return replace(self, name=name)

    def save(self, content: bytes) -> None:
        ray.get(self.keeper.save.remote(self.name, content))

    def latest(self) -> bytes | None:
        content: bytes | None = ray.get(self.keeper.latest.remote(self.name))
        return content

    def discard(self) -> None:
        ray.get(self.keeper.discard.remote(self.name))

    def is_discarded(self) -> bool:
        """Then nobody wants this model, and its workers should stop."""
        return bool(ray.get(self.keeper.is_discarded.remote(self.name)))
