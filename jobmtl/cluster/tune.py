"""Ray Tune trains a model for each trial's settings, and stops those that fall behind."""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher

from jobmtl.cluster.job import RESTARTS, Job
from jobmtl.cluster.ray_compat import HEAD_NODE_RESOURCE, private
from jobmtl.cluster.session import failure_cause
from jobmtl.cluster.train import train_with_ddp
from jobmtl.config import with_settings
from jobmtl.config.search import SearchSettings
from jobmtl.errors import TrainingError
from jobmtl.runs.trials import Trial, epochs_with_all_on, finalists, next_trial
from jobmtl.training.checkpoint import final_model
from jobmtl.training.events import EpochEnd, Event, Resumed, Trained, best_of

# The loop ends a trial, not the scheduler.
_NO_LIMIT = 2**20


def search(
    job: Job, settings: SearchSettings, trials: list[Trial], on_change: Callable[[Trial], None]
) -> dict[int, Trained]:
    """Adds to `trials`, which a resumed search starts with. Returns the `finalists`' models."""
    lost = [trial for trial in finalists(trials) if _final_model_of(job, trial) is None]
    for trial in trials:
        if trial in lost or trial.error:
            trial.done, trial.error = False, None
        # A trial may have been interrupted after it was pruned and before it ended.
        trial.done |= trial.pruned
    _tune(job, settings, trials, on_change)
    if models := {t.number: model for t in finalists(trials) if (model := _final_model_of(job, t))}:
        return models
    raise TrainingError(f"Every trial failed. The first: {trials[0].error}")


def _tune(
    job: Job, settings: SearchSettings, trials: list[Trial], on_change: Callable[[Trial], None]
) -> None:
    plan, grace, recorder = job.plan, settings.grace_epochs, _TrialRecorder(job, trials, on_change)
    pruner = Pruner(grace, [t for t in trials if t.done], recorder.prune) if grace else None
    if plan.workers == 1:
        resources = tune.PlacementGroupFactory([plan.bundle])
    else:
        # A trial that drives Ray Train must hold no CPU itself, or its workers might never fit.
        # It stays on the head, since its workers could not be freed if it were lost.
        resources = tune.PlacementGroupFactory([{private(HEAD_NODE_RESOURCE): 0.001}])
    with tempfile.TemporaryDirectory(prefix="jobmtl-", ignore_cleanup_errors=True) as scratch:
        tune.Tuner(
            tune.with_resources(tune.with_parameters(_run_trial, job=job), resources),
            tune_config=tune.TuneConfig(
                search_alg=_Searcher(job, settings, trials),
                scheduler=pruner,
                num_samples=-1,
                max_concurrent_trials=plan.runs_at_once,
                # Saves importing torch for each trial.
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="tune",
                storage_path=scratch,
                failure_config=tune.FailureConfig(max_failures=RESTARTS),
                callbacks=[recorder],
                verbose=0,
            ),
        ).fit()


def _job_of(job: Job, number: int, settings: dict[str, Any]) -> Job:
    checkpoints = job.checkpoints.named(f"trial-{number}")
    return replace(job, config=with_settings(job.config, settings), checkpoints=checkpoints)


def _final_model_of(job: Job, trial: Trial) -> Trained | None:
    trial_job = _job_of(job, trial.number, trial.settings)
    return final_model(trial_job.checkpoints, trial_job.config)


def _run_trial(suggested: dict[str, Any], job: Job) -> None:
    history: list[EpochEnd] = []

    def report(event: Event) -> None:
        if isinstance(event, Resumed):
            history[:] = event.history
        elif isinstance(event, EpochEnd):
            # Workers that were lost before their first checkpoint start again from epoch 1.
            history[event.epoch - 1 :] = [event]
        else:
            return
        if history:
            tune.report(trial_metrics(history) | {"history": list(history)})
            if job.checkpoints.is_discarded():
                raise _Pruned

    try:
        job = _job_of(job, **suggested)
        if job.plan.workers > 1:
            train_with_ddp(job, report)
        else:
            job.train_on(job.set_up_worker(), ray.get(job.prepared), report)
    except _Pruned:
        pass
    except Exception as error:
        # Reported and not raised, as Tune would start the trial again to meet the same error.
        tune.report({"epochs_on": 0, "best": 0.0, "error": failure_cause(error)})


class _Pruned(Exception):
    pass


class _NotPickled:
    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher and callbacks, for a way of resuming that isn't used here."""
        return {}


class _Searcher(_NotPickled, Searcher):
    """Ray's own `OptunaSearch` can only start from a point inside the space."""

    def __init__(self, job: Job, settings: SearchSettings, trials: list[Trial]) -> None:
        super().__init__(metric="best", mode="max")
        self._job, self._settings, self._trials = job, settings, trials
        self._unfinished = [trial for trial in trials if not trial.done]

    def suggest(self, trial_id: str) -> dict[str, Any] | str:  # type: ignore[override]
        trials, space, deadline = self._trials, self._settings.space, self._job.deadline
        is_late = deadline is not None and time.time() >= deadline
        if self._unfinished:
            trial = self._unfinished.pop(0)
        elif trials and (len(trials) >= self._settings.trials or is_late or not space):
            return Searcher.FINISHED
        else:
            trials.append(trial := next_trial(trials, space, self._job.config))
        return {"number": trial.number, "settings": trial.settings}

    def on_trial_complete(self, *arguments: Any, **named: Any) -> None:
        """Optuna learns of it from the list of trials."""


class _TrialRecorder(_NotPickled, tune.Callback):
    def __init__(self, job: Job, trials: list[Trial], on_change: Callable[[Trial], None]) -> None:
        self._job, self._trials, self._on_change = job, trials, on_change

    def prune(self, number: int) -> None:
        record = self._trials[number - 1]
        trial_job = _job_of(self._job, number, record.settings)
        # `history` doesn't have the epoch just reported. If that was the last, let it finish.
        if len(record.history) + 1 < trial_job.epochs:
            record.pruned = True
            trial_job.checkpoints.discard()

    def on_trial_start(self, *, trial: Any, **info: Any) -> None:  # type: ignore[override]
        self._on_change(self._recorded(trial))

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **info: Any) -> None:  # type: ignore[override]
        record = self._recorded(trial)
        record.history = result.get("history", record.history)
        record.error = result.get("error")
        self._on_change(record)

    def on_trial_complete(self, *, trial: Any, **info: Any) -> None:  # type: ignore[override]
        contenders = [*finalists(self._trials), record := self._recorded(trial)]
        record.done = True
        self._on_change(record)
        for loser in contenders:
            if loser not in finalists(self._trials):
                _job_of(self._job, loser.number, {}).checkpoints.discard()

    def on_trial_error(self, *, trial: Any, **info: Any) -> None:  # type: ignore[override]
        self._recorded(trial).error = failure_cause(trial.get_error())
        self.on_trial_complete(trial=trial)

    def _recorded(self, trial: Any) -> Trial:
        return self._trials[int(trial.config["number"]) - 1]


def trial_metrics(history: Sequence[EpochEnd]) -> dict[str, Any]:
    """What a trial reports after each epoch."""
    return {"epochs_on": epochs_with_all_on(history), "best": best_of(history).overall}


class Pruner(ASHAScheduler):
    """After 1, 2, 4… times `grace_epochs`, prunes a trial that is in the worse half."""

    def __init__(
        self, grace_epochs: int, earlier: Sequence[Trial], prune: Callable[[int], None]
    ) -> None:
        """`prune` takes a trial's number, and makes it end by itself.

        Tune's own stop kills the trial, and Ray Train's workers would keep their resources.
        """
        super().__init__("epochs_on", "best", "max", _NO_LIMIT, grace_epochs, reduction_factor=2)
        self._prune = prune
        controller: Any = None
        for trial in earlier:
            stand_in: Any = SimpleNamespace(trial_id=f"earlier-{trial.number}")
            self.on_trial_add(controller, stand_in)
            for count in range(1, len(trial.history) + 1):
                super().on_trial_result(controller, stand_in, trial_metrics(trial.history[:count]))

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        is_behind = super().on_trial_result(tune_controller, trial, result) == self.STOP
        # The first trial runs to its end, so that a search can't end worse than `train`.
        if is_behind and trial.config["number"] > 1:
            self._prune(trial.config["number"])
        return self.CONTINUE
