"""What a checkpoint holds. Batch order and dropout aren't in it: they derive from the step."""

from dataclasses import dataclass

import safetensors.torch
import torch
from pydantic import BaseModel

from jobmtl.config import Config
from jobmtl.model.network import Weights
from jobmtl.model.precision import Precision
from jobmtl.schema import Head
from jobmtl.training.checkpoints import Shelf
from jobmtl.training.events import EpochEnd, Trained

_BEST = "best/"


class Standing(BaseModel):
    """How far a model has got."""

    precision: Precision
    history: list[EpochEnd] = []
    steps: int = 0
    """Of the epoch under way."""
    losses: dict[Head, float] = {}
    """Summed over those steps."""
    seconds: float = 0
    is_over: bool = False


@dataclass(frozen=True)
class Checkpoint:
    standing: Standing
    best: Weights
    learner: Weights
    """Empty once training is over."""

    def save(self, shelf: Shelf) -> None:
        text = bytearray(self.standing.model_dump_json().encode())
        tensors = {_BEST + name: weight for name, weight in self.best.items()} | self.learner
        tensors["standing"] = torch.frombuffer(text, dtype=torch.uint8)
        shelf.save(safetensors.torch.save(tensors))

    @classmethod
    def latest(cls, shelf: Shelf) -> "Checkpoint | None":
        if (content := shelf.latest()) is None:
            return None
        tensors = safetensors.torch.load(content)
        standing = Standing.model_validate_json(tensors.pop("standing").numpy().tobytes())
        names = [name for name in tensors if name.startswith(_BEST)]
        best = {name.removeprefix(_BEST): tensors.pop(name) for name in names}
        return cls(standing, best, tensors)


def outcome(shelf: Shelf, config: Config) -> Trained | None:
    """None unless training went to its end."""
    if (checkpoint := Checkpoint.latest(shelf)) is None or not checkpoint.standing.is_over:
        return None
    return Trained(config, checkpoint.standing.history, checkpoint.best)
