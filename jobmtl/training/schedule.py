"""Each task's loss weight as training goes on. `progress` is the paper's p, in epochs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobmtl.config.tree import ScheduleConfig, TaskSchedule
    from jobmtl.schema import Task

# A task has switched on this many α past its p_th, where its weight is 88% of λ_const.
_RISE = 2


def loss_weight(config: ScheduleConfig, task: Task, progress: float) -> float:
    """Eq. 11: λ(p) = λ_const / (1 + exp((p_th − p) / α)), in a form that can't overflow."""
    own: TaskSchedule = getattr(config, task)
    if config.kind == "constant":
        return own.lambda_const
    return own.lambda_const * (1 + math.tanh((progress - own.p_th) / (2 * config.alpha))) / 2


def all_switched_on(config: ScheduleConfig, tasks: Iterable[Task], progress: float) -> bool:
    return config.kind == "constant" or all(
        progress >= getattr(config, task).p_th + _RISE * config.alpha for task in tasks
    )
