"""Each variant on each fold is a Ray task, which goes on from its checkpoint if it is lost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import ray

from jobmtl.cluster.job import RESTARTS, Job
from jobmtl.cluster.session import failure_cause
from jobmtl.runs.ablation import Cell, Variant, held_out_predictions
from jobmtl.schema import Prediction
from jobmtl.training.corpus import Corpus

Outcome = tuple[Cell, list[Prediction] | str]
"""A cell with its predictions for its fold's test rows, or with the cause of its failure."""


class Fold(NamedTuple):
    job: Job
    corpus: Corpus
    cells: list[Cell]


def run_cells(folds: Iterable[Fold]) -> Iterator[Outcome]:
    """A fold is taken from `folds` only once every cell of the one before it has started."""
    running: dict[Any, tuple[Cell, Job]] = {}

    def wait_until(most_running: int) -> Iterator[Outcome]:
        while len(running) > most_running:
            (result,), _ = ray.wait(list(running))
            cell, job = running.pop(result)
            try:
                outcome = ray.get(result)
            except ray.exceptions.RayError as error:
                outcome = failure_cause(error)
            yield cell, outcome
            job.checkpoints.discard()

    for fold in folds:
        corpus, plan = ray.put(fold.corpus), fold.job.plan
        for cell in fold.cells:
            yield from wait_until(plan.runs_at_once - 1)
            job = replace(fold.job, checkpoints=fold.job.checkpoints.named(cell.name))
            task = ray.remote(max_retries=RESTARTS, **plan.task_options)(_run_cell)
            running[task.remote(job, cell.variant, corpus)] = cell, job
    yield from wait_until(0)


def _run_cell(job: Job, variant: Variant, corpus: Corpus) -> list[Prediction]:
    prepared, device = variant.of(ray.get(job.prepared)), job.set_up_worker()
    trained = replace(job, config=prepared.config).train_on(device, prepared, lambda event: None)
    return held_out_predictions(corpus, prepared, trained, device)
