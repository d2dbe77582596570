"""`jobmtl check`."""

from rich.table import Table
from rich.text import Text

from jobmtl.config import Config
from jobmtl.config.tree import Columns
from jobmtl.data.check import survey
from jobmtl.data.columns import training_roles
from jobmtl.data.postings import open_postings
from jobmtl.pipeline.inputs import describe_columns
from jobmtl.reports.check import can_train, report_lines
from jobmtl.reports.console import results


def check(data: str, config: Config, columns: Columns, next_command: str) -> None:
    """Prints what is in a file, and `next_command` if a model can be trained on it."""
    file = open_postings(data, config.data.columns | columns, roles=training_roles(config.data))
    results.print(Text(describe_columns(file)), soft_wrap=True)
    found, table = survey(file, config), Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for topic, fact, advice in report_lines(found, config):
        table.add_row(
            topic, Text.assemble(f"{fact}.", (f"\n! {advice}" if advice else "", "yellow"))
        )
    results.print("", table)
    if can_train(found):
        results.print(Text(f"\nNext: {next_command}"), soft_wrap=True)
