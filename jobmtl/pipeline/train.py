"""`jobmtl.train`."""

import shlex
from collections.abc import Mapping
from typing import Any

from jobmtl.cluster import chosen_workers
from jobmtl.evaluation.verdicts import why_unearned
from jobmtl.pipeline.inputs import ColumnNames
from jobmtl.pipeline.run import RunRequest, RunResult, given_settings, load_run
from jobmtl.reports.console import notes, say
from jobmtl.storage import Location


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
    folder, spec, (splits,) = run.folder, run.spec, run.folds

    with run.in_progress():
        from jobmtl.cluster.job import Job
        from jobmtl.cluster.session import ray_session
        from jobmtl.cluster.train import train_with_ddp
        from jobmtl.pipeline.steps import finish_run, prepare_run, print_verdicts, write_report
        from jobmtl.reports.progress import TrainingDisplay

        with ray_session() as cluster:
            plan = cluster.plan(spec.config.resources, spec.options["workers"])
            corpus, prepared = prepare_run(folder, splits, spec.config)
            folder.save_inputs(splits, prepared.vectors)
            say(f"Training on {plan}.")
            with TrainingDisplay(notes, spec.config.train.epochs) as display:
                trained = train_with_ddp(Job.of(prepared, plan, folder.checkpoints), display)
        finished = finish_run(folder, corpus, prepared, [trained])
        write_report(folder, finished)
    print_verdicts(finished)
    path = shlex.quote(str(folder.path))
    if reason := why_unearned(finished.evaluation.verdicts, spec.config.score):
        say(f"This model hasn't earned promotion: {reason}.")
        say(f"To serve it all the same: jobmtl serve {path}")
    else:
        say(f"To make it the current model: jobmtl models promote {path}")
    return run.result()
