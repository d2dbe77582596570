"""Which settings each trial gets."""

import time
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from ray.tune.search import Searcher

from jobmtl.config import Config
from jobmtl.config.search import Choices, Range, Space, setting


class BaselineFirstSearcher(Searcher):
    """First the settings as they are, so that a search can't end worse than `train`; then Optuna's.

    Ray's own `OptunaSearch` can only start from a point inside the space.
    """

    def __init__(self, space: Space, config: Config, deadline: float | None) -> None:
        super().__init__(metric="best", mode="max")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=config.train.seed)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._space = {key: _distribution(v, setting(config, key)) for key, v in space.items()}
        self._deadline = deadline
        self._asked: dict[str, optuna.Trial] = {}
        self._count = 0

    def suggest(self, trial_id: str) -> dict[str, Any] | str:  # type: ignore[override]
        self._count += 1
        if self._count == 1:
            return {"number": 1, "settings": {}}
        if not self._space or (self._deadline is not None and time.time() >= self._deadline):
            return Searcher.FINISHED
        self._asked[trial_id] = self._study.ask(self._space)
        return {"number": self._count, "settings": self._asked[trial_id].params}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if (trial := self._asked.pop(trial_id, None)) is None:
            return
        if error or not result or "best" not in result:
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            self._study.tell(trial, result["best"])


def _distribution(values: Range | Choices, now: object) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(values)
    if isinstance(now, int):
        return IntDistribution(int(values.low), int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)
