"""`jobmtl.train`."""

import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from jobmtl.cluster import chosen_workers
from jobmtl.evaluation.verdicts import why_unearned
from jobmtl.pipeline.inputs import ColumnNames
from jobmtl.pipeline.run import Run, RunRequest, RunResult, given_settings, load_run
from jobmtl.reports.console import notes, say
from jobmtl.storage import Location

if TYPE_CHECKING:
    from jobmtl.runs.finish import Finished


def train(
    data: Location,
    *,
    valid: Location | None = None,
    test: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    resume: bool = False,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: ColumnNames | None = None,
) -> RunResult:
    """Train one model, score it against the baselines, and save it in the run folder `out`.

    `config` is a preset or a YAML file. `settings`, such as `{"train.epochs": 5}`, change it.
    """
    given = given_settings(config, settings, columns)
    request = RunRequest("train", data, valid, test, given, chosen_workers(workers), {"workers": 1})
    run = load_run(request, out, resume)
    if run.spec.is_finished:
        return run.result()
    with run.in_progress():
        from jobmtl.pipeline.steps import print_verdicts, write_report

        finished = _fit(run)
        write_report(run.folder, finished)
    print_verdicts(finished)
    path = shlex.quote(str(run.folder.path))
    if reason := why_unearned(finished.evaluation.verdicts, run.spec.config.score):
        say(f"This model hasn't earned promotion: {reason}.")
        say(f"To serve it all the same: jobmtl serve {path}")
    else:
        say(f"To make it the current model: jobmtl models promote {path}")
    return run.result()


def _fit(run: Run) -> "Finished":
    from jobmtl.cluster.local import local_plan, needs_ray, run_here
    from jobmtl.pipeline.steps import finish_run, prepare_run, within_scoring_limit
    from jobmtl.reports.progress import TrainingDisplay
    from jobmtl.training.checkpoint import MODEL, CheckpointFolder
    from jobmtl.training.loop import train_alone
    from jobmtl.training.schedule import planned_epochs

    folder, config, workers = run.folder, run.spec.config, run.spec.options["workers"]
    (splits,), uses_ray = run.folds, needs_ray(workers)
    with ExitStack() as stack:
        if uses_ray:
            from jobmtl.cluster.job import Job, run_on_worker
            from jobmtl.cluster.session import ray_session
            from jobmtl.cluster.train import train_with_ddp

            plan = stack.enter_context(ray_session()).plan(config.resources, workers)
        else:
            plan = local_plan(config.resources)
        corpus, prepared = prepare_run(folder, within_scoring_limit(splits), config)
        folder.save_inputs(splits, prepared.vectors)
        say(f"Training on {plan}.")
        epochs = planned_epochs(config, len(splits.train), workers)
        with TrainingDisplay(notes, epochs) as display:
            if uses_ray:
                trained = train_with_ddp(Job.of(prepared, plan, folder.checkpoints), display)
            else:
                checkpoints = CheckpointFolder(folder.checkpoints / MODEL)
                work = partial(train_alone, prepared, prepared.config, display)
                trained = run_here(plan, partial(work, checkpoints=checkpoints))
        on_device = partial(run_on_worker if uses_ray else run_here, plan)
        return finish_run(folder, corpus, prepared, [trained], on_device)
