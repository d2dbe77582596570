"""The commands that take past postings: `check`, `train`, `tune` and `ablate`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.config import load_config


def check(
    data: options.Data,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Say in seconds what is in a file, what is wrong with it, and what to run next."""
    from jobmtl.pipeline.check import check

    given = {"--column": columns, "--config": preset and [preset], "--set": assignments}
    flags = [part for flag, values in given.items() for v in values or () for part in (flag, v)]
    next_command = shlex.join(["jobmtl", "train", data, *flags, "--out", "runs/first"])
    check(data, load_config(preset, assignments or []), options.columns(columns), next_command)


def train(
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
    from jobmtl.pipeline.train import train

    train(
        data,
        valid=valid,
        test=test,
        out=out,
        workers=workers,
        resume=resume,
        config=preset,
        settings=options.settings(assignments),
        columns=options.columns(columns),
    )


def tune(
    data: Annotated[str | None, Argument(metavar="DATA", help=options.DATA_HELP)] = None,
    valid: options.Valid = None,
    test: options.Test = None,
    out: options.Out = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    trials: Annotated[int | None, Option(metavar="N", help="Most trials; 8 by default.")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="End the trials this long after the start.")
    ] = None,
    promote: Annotated[bool, Option(help="Make the best model current, if it earns that.")] = True,
    search: Annotated[
        Path | None, Option(metavar="YAML", help="Data, space and budget, like tune/search.yaml.")
    ] = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Search the loss schedule and the architecture, and put the best model in the store."""
    from jobmtl.pipeline.tune import tune

    tune(
        data,
        valid=valid,
        test=test,
        out=out,
        workers=workers,
        resume=resume,
        trials=trials,
        minutes=minutes,
        promote=promote,
        search=search,
        config=preset,
        settings=options.settings(assignments),
        columns=options.columns(columns),
    )


def ablate(
    data: options.Data,
    folds: Annotated[int | None, Option(min=2, metavar="K", help="Folds; 10 by default.")] = None,
    out: options.Out = None,
    resume: options.Resume = False,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Repeat the paper's tables 4 to 7: every subset of the tasks, and every schedule."""
    from jobmtl.pipeline.ablate import ablate

    ablate(
        data,
        folds=folds,
        out=out,
        resume=resume,
        config=preset,
        settings=options.settings(assignments),
        columns=options.columns(columns),
    )
