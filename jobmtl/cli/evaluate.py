"""`jobmtl evaluate`."""

from typing import Annotated

from typer import Option

from jobmtl.cli import options
from jobmtl.errors import SettingsError
from jobmtl.reports.console import results


def evaluate(
    model: options.Model,
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        str | None,
        Option(metavar="FILE.html", help="Also write a page with every figure and the worst rows."),
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Score another system's predictions too. Repeatable."),
    ] = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    columns: options.ColumnNames = None,
) -> None:
    """Score a model on postings whose answers are known, beside the baselines."""
    from jobmtl.pipeline.evaluate import evaluate

    others = dict(map(_name_and_file, against or []))
    evaluation = evaluate(
        model,
        data,
        against=others,
        max_chars=max_chars,
        board=board,
        columns=options.columns(columns),
        report=report,
    )
    from jobmtl.reports.scores import evaluation_table

    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        results.print(evaluation_table(evaluation))


def _name_and_file(option: str) -> tuple[str, str]:
    name, equals, file = option.partition("=")
    if not equals:
        raise SettingsError(f"Can't read --against {option}. Write it like --against old=old.csv.")
    return name, file
