"""What training tells whoever runs it: along the way, and at the end."""

from collections.abc import Sequence
from dataclasses import dataclass

from jobmtl.config import Config
from jobmtl.model.network import Weights
from jobmtl.model.runtime import Precision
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
    all_switched_on: bool
    """Whether every task was on from the epoch's start."""
    scores: dict[str, float]
    """On the validation rows."""
    overall: float
    is_best: bool
    precision: Precision


@dataclass(frozen=True)
class Resumed:
    """Training goes on from a checkpoint."""

    epochs_done: float
    history: list[EpochEnd]


@dataclass(frozen=True)
class Diverged:
    """The weights stopped being numbers. Training ends, with an earlier epoch's."""

    epoch: int


Event = Progress | EpochEnd | Resumed | Diverged


@dataclass(frozen=True)
class Trained:
    config: Config
    history: list[EpochEnd]
    weights: Weights
    """Of the best epoch, less any that are frozen."""

    @property
    def best(self) -> EpochEnd:
        return best_of(self.history)


def best_of(history: Sequence[EpochEnd]) -> EpochEnd:
    """The last that the loop marked, which is the one whose weights were kept."""
    return [epoch for epoch in history if epoch.is_best][-1]
