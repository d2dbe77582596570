"""What training tells whoever runs it: along the way, and at the end."""

from dataclasses import dataclass, field
from typing import Any

from jobmtl.config import Config
from jobmtl.model.network import Weights
from jobmtl.model.precision import Precision
from jobmtl.schema import Head


@dataclass(frozen=True)
class Progress:
    epochs_done: float
    seconds: float


@dataclass(frozen=True)
class EpochEnd:
    epoch: int
    """Counted from 1."""
    seconds: float
    losses: dict[Head, float]
    loss_weights: dict[Head, float]
    scores: dict[str, float]
    """On the validation rows."""
    overall: float
    is_best: bool
    precision: Precision


Event = Progress | EpochEnd


@dataclass(frozen=True)
class Trained:
    config: Config
    history: list[EpochEnd]
    weights: Weights
    """Of the best epoch."""

    @property
    def best(self) -> EpochEnd:
        return _best_of(self.history)


@dataclass
class Trial:
    """One model of a search, as far as it has got."""

    number: int
    settings: dict[str, Any]
    history: list[EpochEnd] = field(default_factory=list)
    done: bool = False
    error: str | None = None

    @property
    def best(self) -> EpochEnd:
        return _best_of(self.history)


def _best_of(history: list[EpochEnd]) -> EpochEnd:
    """The last that the loop marked, which is the one whose weights were kept."""
    return [epoch for epoch in history if epoch.is_best][-1]
