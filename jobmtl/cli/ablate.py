"""`jobmtl ablate`."""

from typing import Annotated

from typer import Context, Option

from jobmtl.cli import options
from jobmtl.config import load_config
from jobmtl.errors import DataError


def ablate(
    context: Context,
    data: options.Data,
    folds: Annotated[int, Option(min=2, metavar="K", help="Folds of cross-validation.")] = 10,
    out: options.Out = None,
    resume: options.Resume = False,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Repeat the paper's tables 4 to 7: every subset of the tasks, and every schedule."""
    from jobmtl.cli.inputs import check_fit, read_data
    from jobmtl.cli.runs import open_run
    from jobmtl.data.splits import cross_validation
    from jobmtl.runs.folder import RunSpec
    from jobmtl.schema import TASKS

    postings, config = read_data(data, load_config(preset or "default", assignments or []), columns)
    splits = cross_validation(postings, config.data, folds)
    tasks = [
        task
        for task in TASKS
        if all(task in fold.tasks and any(p.teaches(task) for p in fold.valid) for fold in splits)
    ]
    if len(tasks) < 2:
        raise DataError(
            f"Every fold has only {tasks[0] if tasks else 'a few rows'}, and comparing takes two "
            "of category, phrase and headline. Name another column, like --column headline=NAME."
        )
    check_fit(splits[0], config)
    with open_run(context, out, resume, RunSpec.of("ablate", splits, config, folds=folds)) as run:
        from jobmtl.cli.ablating import run_ablation

        run_ablation(run, splits, tasks, config)
