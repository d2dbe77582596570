"""`jobmtl evaluate`."""

from typing import Annotated

from typer import Option

from jobmtl.cli import options
from jobmtl.reports.console import results, say


def evaluate(
    model: options.Model,
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        str | None,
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
    from jobmtl.data.labels import relabelled
    from jobmtl.storage import checked_destination, write_page

    folder = find_model(model)
    path = None if report is None else checked_destination(report, (".html", ".htm"), data)
    remembered = folder.manifest.config.data
    file = read_file(data, parse_columns(columns or []), remembered.columns)
    postings = relabelled(file.postings, remembered.labels, folder.manifest.labels)

    from jobmtl.artifacts.serialization import load_phrases, load_predictor, unseen_by
    from jobmtl.evaluation.baselines import Baselines
    from jobmtl.evaluation.training_set import TrainingSetStats
    from jobmtl.pipeline.scoring import evaluate as score_all
    from jobmtl.reports.page import evaluation_page
    from jobmtl.reports.scores import evaluation_table

    predictor = load_predictor(folder)
    evaluation = score_all(
        predictor,
        Baselines.load(folder, predictor.tokenizer),
        postings,
        TrainingSetStats.load(folder),
        trained_on=set(postings).difference(unseen_by(folder, postings)),
        max_chars=max_chars,
        board=board,
    )
    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        results.print(evaluation_table(evaluation))
    if path is not None:
        name, language = file.table.path.name, predictor.lexicon.language
        write_page(evaluation_page(evaluation, name, language, load_phrases(folder)), path)
        say(f"Wrote the report to {path}.")
