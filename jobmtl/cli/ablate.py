"""`jobmtl ablate`."""

from typing import Annotated

from typer import Option

from jobmtl.cli import options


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
