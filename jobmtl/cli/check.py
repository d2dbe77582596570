"""`jobmtl check`."""

import shlex

from rich.table import Table
from rich.text import Text

from jobmtl.cli import options
from jobmtl.config import load_config
from jobmtl.reports.console import results


def check(
    data: options.Data,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Say in seconds what is in a file, what is wrong with it, and what to run next."""
    from jobmtl.cli.reading import columns_in_words
    from jobmtl.data.check import survey
    from jobmtl.data.columns import parse_columns
    from jobmtl.data.postings import open_postings
    from jobmtl.reports.check import can_train, report_lines

    config = load_config(preset or "default", assignments or [])
    file = open_postings(data, config.data.columns | parse_columns(columns or []))
    results.print(Text(columns_in_words(file)), soft_wrap=True)
    found, table = survey(file, config), Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for topic, fact, advice in report_lines(found, config):
        table.add_row(topic, Text.assemble(f"{fact}.", (f"\n! {advice}" * bool(advice), "yellow")))
    results.print("", table)
    if can_train(found):
        given = {"--column": columns, "--config": preset and [preset], "--set": assignments}
        flags = [part for flag, values in given.items() for v in values or () for part in (flag, v)]
        command = shlex.join(["jobmtl", "train", data, *flags, "--out", "runs/first"])
        results.print(Text(f"\nNext: {command}"), soft_wrap=True)
