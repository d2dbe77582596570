"""`jobmtl tune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options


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
