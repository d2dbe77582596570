"""A run's length, loss weights and learning rates. `progress` is the paper's p, in epochs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobmtl.config.tree import Config, ScheduleConfig, TaskSchedule, TrainConfig
    from jobmtl.schema import Head

# A task counts as switched on this many α after its p_th, when its weight is 88% of λ_const.
_SWITCH_ON_ALPHAS = 2
_EPOCHS_OF_ONE_STEP, _MIN_EPOCHS, _MAX_EPOCHS = 70, 6, 20
# An annealed rate rises from a tenth, and falls to zero, over these shares of the run.
_FIRST_RATE, _WARMUP_SHARE, _DECAY_SHARE = 0.1, 0.05, 0.9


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


def steps_in_epoch(train: TrainConfig, rows: int, workers: int) -> int:
    return math.ceil(rows / (train.batch_size * workers))


def planned_epochs(config: Config, rows: int, workers: int) -> int:
    """Unless they are set, four times the rows get half the epochs. A late task gets as many."""
    if config.train.epochs:
        return config.train.epochs
    scaled = round(_EPOCHS_OF_ONE_STEP / steps_in_epoch(config.train, rows, workers) ** 0.5)
    schedule = config.schedule
    starts = schedule.category, schedule.phrase, schedule.headline, schedule.tags
    wait = max(task.p_th for task in starts) if schedule.kind == "sigmoid" else 0
    return min(max(scaled, _MIN_EPOCHS), _MAX_EPOCHS) + round(wait)


def learning_rates(
    config: Config, default_rate: float | None, progress: float, epochs: int
) -> tuple[float, float]:
    """The rates for new and for pretrained weights. With a pretrained model, both always decay."""
    train, pretrained, done = config.train, config.pretrained, progress / epochs
    decay = max(1 - done, 0)
    if default_rate is None:
        annealing = min(_FIRST_RATE + done / _WARMUP_SHARE, 1, decay / _DECAY_SHARE)
        return train.learning_rate * (annealing if train.anneal else 1), 0
    warmup = min(progress / pretrained.warmup_epochs, 1) if pretrained.warmup_epochs else 1
    return train.learning_rate * decay, (pretrained.learning_rate or default_rate) * decay * warmup
