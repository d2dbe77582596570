"""Each variant on each fold is a Ray task, which goes on from its checkpoint if it is lost."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import ray

from jobmtl.cluster.job import RESTARTS, Job
from jobmtl.cluster.session import failure_cause
from jobmtl.data.splits import Splits
from jobmtl.runs.ablation import Variant, held_out_predictions
from jobmtl.schema import Prediction


@dataclass(frozen=True)
class Cell:
    fold: int
    variant: Variant

    @property
    def name(self) -> str:
        return f"{self.variant.name}.{self.fold}"


Fold = tuple[Job, Splits, list[Cell]]
Keep = Callable[[Cell, list[Prediction] | str], None]
"""Takes a cell's predictions for its fold's test rows, or why it failed."""


def run_cells(folds: Iterable[Fold], keep: Keep) -> None:
    """A fold is taken from `folds` only once the one before it has all been started."""
    running: dict[Any, tuple[Cell, Job]] = {}

    def collect(most_left: int) -> None:
        while len(running) > most_left:
            (result,), _ = ray.wait(list(running))
            cell, job = running.pop(result)
            try:
                predictions = ray.get(result)
            except ray.exceptions.RayError as error:
                keep(cell, failure_cause(error))
            else:
                keep(cell, predictions)
            job.checkpoints.discard()

    for cell, job, splits in _in_turn(folds):
        collect(job.plan.runs_at_once - 1)
        task = ray.remote(max_retries=RESTARTS, **job.plan.task_options)(_run_cell)
        running[task.remote(job, cell.variant, splits)] = cell, job
    collect(0)


def _in_turn(folds: Iterable[Fold]) -> Iterator[tuple[Cell, Job, Any]]:
    for job, splits, cells in folds:
        shared = ray.put(splits)
        for cell in cells:
            yield cell, replace(job, checkpoints=job.checkpoints.named(cell.name)), shared


def _run_cell(job: Job, variant: Variant, splits: Splits) -> list[Prediction]:
    prepared = variant.of(ray.get(job.prepared))
    trained = replace(job, config=prepared.config).train_here(prepared, lambda event: None)
    return held_out_predictions(splits, prepared, trained)
