"""The events that the training loop yields, and the model that it ends with."""

from collections.abc import Sequence
from dataclasses import dataclass

from jobmtl.config import Config
from jobmtl.model.network import Weights
from jobmtl.model.runtime import Precision
from jobmtl.schema import Head
from jobmtl.training.subtask import TopPhrases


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
    """The validation scores."""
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
    """The loss or the weights became NaN. Training ends with the best earlier epoch."""

    epoch: int


Event = Progress | EpochEnd | Resumed | Diverged


@dataclass(frozen=True)
class Trained:
    config: Config
    history: list[EpochEnd]
    weights: Weights
    """The best epoch's weights, without the frozen ones."""
    top_phrases: TopPhrases

    @property
    def best(self) -> EpochEnd:
        return best_of(self.history)


def best_of(history: Sequence[EpochEnd]) -> EpochEnd:
    """The epoch whose weights were kept."""
    return [epoch for epoch in history if epoch.is_best][-1]
