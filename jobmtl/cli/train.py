"""`jobmtl train`."""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Option

from jobmtl.cli import options
from jobmtl.cli.console import notes, say
from jobmtl.config import load_config

if TYPE_CHECKING:
    from jobmtl.cluster.train import Job
    from jobmtl.training.events import Trained


def train(
    data: options.Data,
    valid: options.Valid = None,
    out: options.Out = None,
    workers: Annotated[int, Option(min=1, metavar="N", help="DDP workers.")] = 1,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Train one model, and score it against the baselines."""
    from jobmtl.cli.inputs import read_inputs
    from jobmtl.training.run_folder import new_run_folder

    config = load_config(preset or "default", assignments or [])
    with new_run_folder(out) as run:
        splits, config = read_inputs(data, valid, config, columns)

        from jobmtl.cli.learning import learn

        learn(run, splits, config, _fit, workers)
    say(f"To make it the current model: jobmtl models promote {shlex.quote(str(run.path))}")


def _fit(job: "Job") -> "Trained":
    from jobmtl.cluster.train import train_with_ddp
    from jobmtl.reports.progress import TrainingDisplay

    with TrainingDisplay(notes, job.config.train.epochs) as display:
        return train_with_ddp(job, display)
