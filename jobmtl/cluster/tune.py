"""Ray Tune trains a model for each trial's settings, and the best on validation rows wins."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import ray
import torch
from ray import tune

from jobmtl.cluster.checkpoints import as_checkpoint, checkpoint_weights
from jobmtl.cluster.searcher import BaselineFirstSearcher
from jobmtl.cluster.train import Job, failure_cause, train_with_ddp
from jobmtl.config import with_settings
from jobmtl.config.search import Space
from jobmtl.errors import JobmtlError, TrainingError
from jobmtl.model.process import dedicate_process
from jobmtl.training.events import EpochEnd, Event, Trained, Trial
from jobmtl.training.loop import train_alone

# A trial that drives Ray Train must hold no CPU itself, or its workers might never fit.
_DRIVER_ONLY: dict[str, float] = {"cpu": 0, "memory": 10**6}


def search(
    job: Job, space: Space, count: int, on_change: Callable[[Trial], None]
) -> tuple[Trial, Trained, list[Trial]]:
    """The best trial, its model, and every trial. `job` is the first trial."""
    plan, watcher = job.plan, _Watcher(on_change)
    alone: dict[str, float] = {"cpu": plan.cpus, "gpu": plan.gpus}
    resources = alone if plan.workers == 1 else _DRIVER_ONLY
    results: Any = tune.Tuner(
        tune.with_resources(tune.with_parameters(_run_trial, job=job), resources),
        tune_config=tune.TuneConfig(
            search_alg=BaselineFirstSearcher(space, job.config, job.deadline),
            num_samples=count,
            max_concurrent_trials=plan.runs_at_once,
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            name="tune",
            storage_path=job.checkpoints.path,
            storage_filesystem=job.checkpoints.filesystem,
            callbacks=[watcher],
            verbose=0,
        ),
    ).fit()

    trials = [trial for _, trial in sorted(watcher.trials.items())]
    checkpoints = {r.config["number"]: r.checkpoint for r in results if r.config and r.checkpoint}
    finished = [trial for trial in trials if trial.number in checkpoints]
    if not finished:
        raise TrainingError(f"Every trial failed. The first: {trials[0].error}")
    best = max(finished, key=lambda trial: trial.best.overall)
    config = with_settings(job.config, best.settings)
    return best, Trained(config, best.history, checkpoint_weights(checkpoints[best.number])), trials


def _run_trial(suggested: dict[str, Any], job: Job) -> None:
    overalls = []

    def report(event: Event) -> None:
        if isinstance(event, EpochEnd):
            overalls.append(event.overall)
            tune.report({"best": max(overalls), "epoch": asdict(event)})

    try:
        config = with_settings(job.config, suggested["settings"])
        if job.plan.workers > 1:
            place = job.checkpoints / f"trial-{suggested['number']}"
            trained = train_with_ddp(replace(job, config=config, checkpoints=place), report)
        else:
            dedicate_process(job.plan.cpus)
            device = torch.device("cuda" if job.plan.gpus else "cpu")
            trained = train_alone(ray.get(job.prepared), config, report, device, job.deadline)
    except JobmtlError as error:
        # Reported and not raised, as Tune would print a traceback for it.
        tune.report({"best": 0.0, "error": str(error)})
        return
    with as_checkpoint(trained.weights, tune.Checkpoint) as checkpoint:
        tune.report({"best": trained.best.overall}, checkpoint=checkpoint)


class _Watcher(tune.Callback):
    def __init__(self, on_change: Callable[[Trial], None]) -> None:
        self.trials: dict[int, Trial] = {}
        self._on_change = on_change

    def __getstate__(self) -> dict[str, Any]:
        # Tune pickles its callbacks into the run's storage, and a terminal can't be pickled.
        return {"trials": self.trials}

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **info: Any) -> None:  # type: ignore[override]
        ours = self._ours(trial)
        ours.error = result.get("error")
        if "epoch" in result:
            ours.history.append(EpochEnd(**result["epoch"]))
            self._on_change(ours)

    def on_trial_complete(self, *, trial: Any, **info: Any) -> None:  # type: ignore[override]
        self._ours(trial).done = True
        self._on_change(self._ours(trial))

    def on_trial_error(self, *, trial: Any, **info: Any) -> None:  # type: ignore[override]
        self._ours(trial).error = failure_cause(trial.get_error())
        self.on_trial_complete(trial=trial)

    def _ours(self, trial: Any) -> Trial:
        number = trial.config["number"]
        return self.trials.setdefault(number, Trial(number, trial.config["settings"]))
