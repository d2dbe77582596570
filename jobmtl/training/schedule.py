"""Loss weights and learning rates as training goes on. `progress` is the paper's p, in epochs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobmtl.config.tree import Config, ScheduleConfig, TaskSchedule
    from jobmtl.schema import Head

# A task counts as switched on this many α after its p_th, when its weight is 88% of λ_const.
_SWITCH_ON_ALPHAS = 2


def loss_weight(config: ScheduleConfig, task: Head, progress: float) -> float:
    """Eq. 11: λ(p) = λ_const / (1 + exp((p_th − p) / α)), in a form that can't overflow."""
    schedule: TaskSchedule = getattr(config, task)
    if config.kind == "constant":
        return schedule.lambda_const
    ramp = math.tanh((progress - schedule.p_th) / (2 * config.alpha))
    return schedule.lambda_const * (1 + ramp) / 2


def all_switched_on(config: ScheduleConfig, tasks: Iterable[Head], progress: float) -> bool:
    return config.kind == "constant" or all(
        progress >= getattr(config, task).p_th + _SWITCH_ON_ALPHAS * config.alpha for task in tasks
    )


def learning_rates(
    config: Config, default_rate: float | None, progress: float
) -> tuple[float, float]:
    """The rates for new and for pretrained weights. They decay only with a pretrained model."""
    train, pretrained = config.train, config.pretrained
    if default_rate is None:
        return train.learning_rate, 0
    decay = max(1 - progress / train.epochs, 0)
    warmup = min(progress / pretrained.warmup_epochs, 1) if pretrained.warmup_epochs else 1
    return train.learning_rate * decay, (pretrained.learning_rate or default_rate) * decay * warmup
