"""`jobmtl train`."""

from jobmtl.cli import options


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
