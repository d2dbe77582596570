"""ASHA, on a clock that starts for each trial once all of its tasks have switched on."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from ray.tune.schedulers import ASHAScheduler

from jobmtl.training.events import EpochEnd, best_of
from jobmtl.training.trials import Trial, epochs_with_all_on

# The loop ends a trial, not the scheduler.
_NO_LIMIT = 2**20


def standing(history: Sequence[EpochEnd]) -> dict[str, Any]:
    """What a trial reports after each epoch."""
    return {"clock": epochs_with_all_on(history), "best": best_of(history).overall}


class Pruner(ASHAScheduler):
    """After 1, 2, 4… times `grace_epochs`, prunes a trial that is in the worse half."""

    def __init__(
        self, grace_epochs: int, earlier: Sequence[Trial], prune: Callable[[int], None]
    ) -> None:
        """`prune` takes a trial's number, and makes it end by itself.

        Tune's own stop kills the trial, and Ray Train's workers would keep their resources.
        """
        super().__init__("clock", "best", "max", _NO_LIMIT, grace_epochs, reduction_factor=2)
        self._prune = prune
        controller: Any = None
        for trial in earlier:
            stand_in: Any = SimpleNamespace(trial_id=f"earlier-{trial.number}")
            self.on_trial_add(controller, stand_in)
            for count in range(1, len(trial.history) + 1):
                super().on_trial_result(controller, stand_in, standing(trial.history[:count]))

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        is_behind = super().on_trial_result(tune_controller, trial, result) == self.STOP
        # The first trial runs to its end, so that a search can't end worse than `train`.
        if is_behind and trial.config["number"] > 1:
            self._prune(trial.config["number"])
        return self.CONTINUE
