"""Each task's loss weight as training goes on. `progress` is the paper's p, in epochs."""

from collections.abc import Iterable

from scipy.special import expit

from jobmtl.config.tree import ScheduleConfig
from jobmtl.schema import Task

# A task has switched on this many α past its p_th, where its weight is 88% of λ_const.
_RISE = 2


def loss_weight(config: ScheduleConfig, task: Task, progress: float) -> float:
    """Eq. 11: λ(p) = λ_const / (1 + exp((p_th − p) / α))."""
    own = config.of(task)
    if config.kind == "constant":
        return own.lambda_const
    return own.lambda_const * float(expit((progress - own.p_th) / config.alpha))


def all_switched_on(config: ScheduleConfig, tasks: Iterable[Task], progress: float) -> bool:
    return config.kind == "constant" or all(
        progress >= config.of(task).p_th + _RISE * config.alpha for task in tasks
    )
