"""`jobmtl check`."""

import shlex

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
