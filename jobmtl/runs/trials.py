"""The trials of a search. Optuna's study is rebuilt from them each time, so a search resumes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState, create_trial

from jobmtl.config import Config
from jobmtl.config.search import Range, Space, setting
from jobmtl.training.events import EpochEnd, best_of

_RANDOM_TRIALS = 5


@dataclass
class Trial:
    """One model of a search, as far as it has got. The first has the settings as given."""

    number: int
    settings: dict[str, Any]
    history: list[EpochEnd] = field(default_factory=list)
    done: bool = False
    pruned: bool = False
    error: str | None = None

    @property
    def best(self) -> EpochEnd:
        return best_of(self.history)

    @property
    def is_scored(self) -> bool:
        return self.done and bool(self.history) and not self.error

    def value(self, key: str, config: Config) -> Any:
        return self.settings[key] if key in self.settings else setting(config, key)


def finalists(trials: Sequence[Trial]) -> list[Trial]:
    """The first trial and the best, of those that ran to their end."""
    whole = [trial for trial in trials if trial.is_scored and not trial.pruned]
    best = max(whole, key=lambda trial: trial.best.overall, default=None)
    return [trial for trial in whole if trial.number == 1 or trial is best]


def next_trial(trials: Sequence[Trial], space: Space, config: Config) -> Trial:
    number = len(trials) + 1
    if number == 1:
        return Trial(1, {})
    seed = (config.train.seed * 1_000_003 + number) % 2**32
    study = _study(trials, space, config)
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    return Trial(number, study.ask(_distributions(space, config)).params)


def _study(trials: Sequence[Trial], space: Space, config: Config) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, distributions = optuna.create_study(direction="maximize"), _distributions(space, config)
    for trial in trials:
        if not trial.is_scored:
            continue
        # The first trial may lie outside the space.
        with suppress(ValueError, TypeError):
            known = create_trial(
                state=TrialState.PRUNED if trial.pruned else TrialState.COMPLETE,
                value=trial.best.overall,
                intermediate_values={epochs_with_all_on(trial.history): trial.best.overall},
                params={key: trial.value(key, config) for key in space},
                distributions=distributions,
            )
            study.add_trial(known)
    return study


def epochs_with_all_on(history: Sequence[EpochEnd]) -> int:
    """Trials are compared after equally many of these, so that a late p_th is no handicap."""
    return sum(epoch.all_switched_on for epoch in history)


def _distributions(space: Space, config: Config) -> dict[str, BaseDistribution]:
    found: dict[str, BaseDistribution] = {}
    for key, values in space.items():
        if not isinstance(values, Range):
            found[key] = CategoricalDistribution(values)
        elif isinstance(setting(config, key), int):
            found[key] = IntDistribution(int(values.low), int(values.high), log=values.log)
        else:
            found[key] = FloatDistribution(values.low, values.high, log=values.log)
    return found
