"""Loss weights and learning rates as training goes on. `progress` is the paper's p, in epochs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobmtl.config.tree import Config, ScheduleConfig, TaskSchedule
    from jobmtl.schema import Head

# A task has switched on this many α past its p_th, where its weight is 88% of λ_const.
_RISE = 2


def loss_weight(config: ScheduleConfig, task: Head, progress: float) -> float:
    """Eq. 11: λ(p) = λ_const / (1 + exp((p_th − p) / α)), in a form that can't overflow."""
    own: TaskSchedule = getattr(config, task)
    if config.kind == "constant":
        return own.lambda_const
    return own.lambda_const * (1 + math.tanh((progress - own.p_th) / (2 * config.alpha))) / 2


def all_switched_on(config: ScheduleConfig, tasks: Iterable[Head], progress: float) -> bool:
    return config.kind == "constant" or all(
        progress >= getattr(config, task).p_th + _RISE * config.alpha for task in tasks
    )


def learning_rates(
    config: Config, usual_rate: float | None, progress: float
) -> tuple[float, float]:
    """For new weights, and for a pretrained model's. Without one, the rate is constant."""
    train, pretrained = config.train, config.pretrained
    if usual_rate is None:
        return train.learning_rate, 0
    left = max(1 - progress / train.epochs, 0)
    risen = min(progress / pretrained.warmup_epochs, 1) if pretrained.warmup_epochs else 1
    return train.learning_rate * left, (pretrained.learning_rate or usual_rate) * left * risen
