"""`jobmtl train`."""

import shlex
from typing import TYPE_CHECKING

from typer import Context

from jobmtl.cli import options
from jobmtl.config import load_config
from jobmtl.reports.console import notes, say

if TYPE_CHECKING:
    from jobmtl.cluster.job import Job
    from jobmtl.training.events import Trained


def train(
    context: Context,
    data: options.Data,
    valid: options.Valid = None,
    test: options.Test = None,
    out: options.Out = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Train one model, and score it against the baselines."""
    from jobmtl.cli.inputs import read_inputs
    from jobmtl.cli.runs import open_run
    from jobmtl.runs.folder import RunSpec

    config, workers = load_config(preset or "default", assignments or []), workers or 1
    splits, config = read_inputs(data, valid, test, config, columns)
    recipe = RunSpec.of("train", [splits], config, workers=workers)
    with open_run(context, out, resume, recipe) as run:
        from jobmtl.cli.learning import learn, report

        report(run, learn(run, splits, config, _fit, workers))
    say(f"To make it the current model: jobmtl models promote {shlex.quote(str(run.path))}")


def _fit(job: "Job") -> "list[Trained]":
    from jobmtl.cluster.train import train_with_ddp
    from jobmtl.reports.progress import TrainingDisplay
    from jobmtl.training.checkpoint import final_model

    with TrainingDisplay(notes, job.config.train.epochs) as display:
        train_with_ddp(job, display)
    trained = final_model(job.checkpoints, job.config)
    assert trained is not None, "the workers saved it before they returned"
    return [trained]
