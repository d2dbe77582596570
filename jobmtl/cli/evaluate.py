"""`jobmtl evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from jobmtl.cli import options
from jobmtl.cli.console import results, say


def evaluate(
    model: options.Model,
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Also write a page with every figure and the worst rows."),
    ] = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    columns: options.ColumnNames = None,
) -> None:
    """Score a model on postings whose answers are known, beside the baselines."""
    from jobmtl.artifacts.store import find_model
    from jobmtl.cli.reading import read_file
    from jobmtl.data.columns import parse_columns
    from jobmtl.data.writing import check_destination, whole_file

    folder = find_model(model)
    if report is not None:
        check_destination(report, (".html", ".htm"), data)
    file = read_file(data, parse_columns(columns or []), folder.manifest.config.data.columns)

    from jobmtl.artifacts.phrases import load_phrases
    from jobmtl.artifacts.predictors import load_predictor
    from jobmtl.artifacts.trained_rows import unseen_by
    from jobmtl.evaluation.background import Background
    from jobmtl.evaluation.baselines import Baselines
    from jobmtl.evaluation.evaluate import evaluate as score_all
    from jobmtl.reports.page import evaluation_page
    from jobmtl.reports.scores import evaluation_table

    predictor = load_predictor(folder)
    evaluation = score_all(
        predictor,
        Baselines.load(folder, predictor.tokenizer),
        file.postings,
        Background.load(folder),
        trained_on=set(file.postings).difference(unseen_by(folder, file.postings)),
        max_chars=max_chars,
        board=board,
    )
    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        results.print(evaluation_table(evaluation))
    if report is not None:
        page = evaluation_page(
            evaluation, data.name, predictor.lexicon.language, load_phrases(folder)
        )
        with whole_file(report) as partial:
            # A file's name may hold bytes that are no text.
            partial.write_text(page, encoding="utf-8", errors="replace")
        say(f"Wrote the report to {report}.")
