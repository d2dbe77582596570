"""Checkpoints: what one holds, and a folder that keeps the last two under their checksums.

Batch order and dropout aren't saved, since they derive from the seed and the step.
"""

import hashlib
from dataclasses import dataclass
from typing import Protocol

import safetensors.torch
import torch
from pydantic import BaseModel

from jobmtl.config import Config
from jobmtl.model.network import Weights
from jobmtl.model.runtime import Precision
from jobmtl.schema import Head
from jobmtl.storage import StoragePath
from jobmtl.training.events import EpochEnd, Trained
from jobmtl.training.subtask import TopPhrases

MODEL = "model"
"""The folder for the checkpoints of a run that trains just one model."""

_SUFFIX = ".safetensors"

# Keys in the file, beside those of `Learner.state`.
_STATE, _BEST = "standing", "best/"


class CheckpointStore(Protocol):
    """Where one model's checkpoints go."""

    def save(self, content: bytes) -> None: ...

    def latest(self) -> bytes | None: ...


@dataclass(frozen=True)
class CheckpointFolder:
    path: StoragePath

    def save(self, content: bytes) -> None:
        earlier = self._names()
        number = int(earlier[-1].partition("-")[0]) + 1 if earlier else 1
        name = f"{number:08}-{_checksum(content)}{_SUFFIX}"
        (self.path / name).write(content)
        # This also removes any partial file that a killed writer left.
        for stale in set(self.path.names()) - {name, *earlier[-1:]}:
            (self.path / stale).remove()

    def latest(self) -> bytes | None:
        """The newest checkpoint that matches its checksum."""
        for name in reversed(self._names()):
            if _checksum(content := (self.path / name).read()) in name:
                return content
        return None

    def _names(self) -> list[str]:
        return [name for name in self.path.names() if name.endswith(_SUFFIX) and name[0].isdigit()]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class TrainState(BaseModel, extra="forbid"):
    """How far a model's training has got."""

    precision: Precision
    history: list[EpochEnd] = []
    steps: int = 0
    """Steps taken in the current epoch."""
    losses: dict[Head, float] = {}
    """Each head's loss, summed over those steps."""
    seconds: float = 0
    is_over: bool = False
    top_phrases: TopPhrases = {}


@dataclass(frozen=True)
class Checkpoint:
    state: TrainState
    best: Weights
    learner: Weights
    """The current weights and the optimizer's state. Empty once training is over."""

    def save(self, checkpoints: CheckpointStore) -> None:
        text = bytearray(self.state.model_dump_json().encode())
        tensors = {_BEST + name: weight for name, weight in self.best.items()} | self.learner
        tensors[_STATE] = torch.frombuffer(text, dtype=torch.uint8)
        checkpoints.save(safetensors.torch.save(tensors))

    @classmethod
    def latest(cls, checkpoints: CheckpointStore) -> "Checkpoint | None":
        if (content := checkpoints.latest()) is None:
            return None
        tensors = safetensors.torch.load(content)
        state = TrainState.model_validate_json(tensors.pop(_STATE).numpy().tobytes())
        names = [name for name in tensors if name.startswith(_BEST)]
        best = {name.removeprefix(_BEST): tensors.pop(name) for name in names}
        return cls(state, best, tensors)


def final_model(checkpoints: CheckpointStore, config: Config) -> Trained | None:
    """The trained model, or None if training hasn't reached its end."""
    if (checkpoint := Checkpoint.latest(checkpoints)) is None or not checkpoint.state.is_over:
        return None
    return Trained(config, checkpoint.state.history, checkpoint.best, checkpoint.state.top_phrases)
