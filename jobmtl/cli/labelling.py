"""The command that has a large language model label rows: `label`."""

import sys
from typing import Annotated

import typer
from typer import Option

from jobmtl.cli import options
from jobmtl.schema import LABELS


def label(
    data: options.Data,
    out: Annotated[str, Option(metavar="FILE", help="A new .jsonl, .csv, .xlsx or .parquet file.")],
    rows: Annotated[
        int | None, Option(min=1, metavar="N", help="Send only the N rows that teach most.")
    ] = None,
    fill: Annotated[
        list[str] | None,
        Option(metavar="WHAT", help="Only headline, phrase, category or hooks. Repeatable."),
    ] = None,
    category: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="One to choose from, in place of the rows'. Repeatable."),
    ] = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be sent, and send nothing.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="On a terminal, don't ask before sending.")] = False,
    resume: options.Resume = False,
    columns: options.ColumnNames = None,
) -> None:
    """Have the model at JOBMTL_LLM_URL fill in what rows lack, for `train` to learn from."""
    from jobmtl.pipeline.label import label

    def confirm() -> bool:
        return not dry_run and (yes or not sys.stdin.isatty() or typer.confirm("Send?", err=True))

    label(
        data,
        out,
        rows=rows,
        fill=fill or LABELS,
        categories=category or (),
        board=board,
        max_chars=max_chars,
        resume=resume,
        columns=options.columns(columns),
        confirm=confirm,
    )
