"""`jobmtl evaluate`."""

from typing import Annotated

from typer import Option

from jobmtl.cli import options
from jobmtl.cli.console import results


def evaluate(
    model: options.Model,
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    columns: options.ColumnNames = None,
) -> None:
    """Score a model on postings whose answers are known, beside the baselines."""
    from jobmtl.artifacts.store import find_model
    from jobmtl.cli.reading import read_file
    from jobmtl.data.columns import parse_columns

    folder = find_model(model)
    file = read_file(data, parse_columns(columns or []), folder.manifest.config.data.columns)

    from jobmtl.artifacts.predictors import load_predictor
    from jobmtl.evaluation.baselines import Baselines
    from jobmtl.evaluation.evaluate import evaluate as score_all
    from jobmtl.reports.scores import evaluation_table

    predictor = load_predictor(folder)
    evaluation = score_all(predictor, Baselines.load(folder, predictor.tokenizer), file.postings)
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        results.print(evaluation_table(evaluation))
