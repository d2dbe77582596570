"""The commands that have editors rate headlines blind: `rating sheet` and `rating tally`."""

from typing import Annotated

from typer import Argument, Option, Typer

from jobmtl.cli import options
from jobmtl.reports.console import show, show_table
from jobmtl.schema import Options

commands = Typer(help="Have editors rate headlines blind, in a spreadsheet.", no_args_is_help=True)


@commands.command()
def sheet(
    data: options.Data,
    out: Annotated[str, Option(metavar="FILE", help="A new .xlsx or .csv file.")],
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help=f"{options.MODEL_HELP} Repeatable."),
    ] = None,
    against: options.Against = None,
    rows: Annotated[int, Option(min=1, metavar="N", help="How many postings to draw.")] = 50,
    seed: Annotated[int, Option(metavar="N", help="Decides the postings and the order.")] = 0,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    columns: options.ColumnNames = None,
) -> None:
    """Write a sheet of each system's headlines, unnamed, and the key beside it."""
    from jobmtl.pipeline.rating import make_sheet

    make_sheet(
        data,
        out,
        models=models or [],
        against=options.rivals(against),
        rows=rows,
        seed=seed,
        options=Options(max_chars=max_chars, board=board),
        columns=options.columns(columns),
    )


@commands.command()
def tally(
    sheets: Annotated[list[str], Argument(metavar="SHEET...", help="Each editor's filled copy.")],
    key: Annotated[
        str | None, Option(metavar="FILE", help="The sheet's key, if it isn't beside a SHEET.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Give each system's shares of the verdicts and faults, with intervals."""
    from jobmtl.pipeline.rating import tally_sheets

    result = tally_sheets(sheets, key)
    from jobmtl.reports.rating import tally_lines, tally_tables

    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        show_table(tally_tables(result))
        show(tally_lines(result))
