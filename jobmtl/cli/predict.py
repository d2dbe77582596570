"""`jobmtl predict`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.cli.console import say
from jobmtl.config.tree import Columns
from jobmtl.errors import SettingsError
from jobmtl.schema import Options, Posting, Prediction, checked_options

if TYPE_CHECKING:
    from jobmtl.data.postings import BadRow


def predict(
    model: options.Model,
    file: Annotated[Path | None, Argument(metavar="FILE", help=options.DATA_HELP)] = None,
    text: Annotated[str | None, Option(help="One posting's body, in place of FILE.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write .jsonl or .csv here, not standard output.")
    ] = None,
    candidates: Annotated[
        int | None, Option(metavar="N", help="How many different headlines to give.")
    ] = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    company: Annotated[
        str | None, Option(metavar="NAME", help="The company, which outputs may then name.")
    ] = None,
    avoid: Annotated[
        list[str] | None, Option(metavar="HEADLINE", help="One that is already used. Repeatable.")
    ] = None,
    category: Annotated[
        str | None, Option(metavar="LABEL", help="Fix the category; the other outputs follow it.")
    ] = None,
    phrase: Annotated[
        str | None, Option(metavar="TITLE", help="Fix the job title; the other outputs follow it.")
    ] = None,
    columns: options.ColumnNames = None,
) -> None:
    """Predict for each posting: one row out for each row in, in order."""
    from jobmtl.artifacts.store import find_model
    from jobmtl.cli.reading import read_file
    from jobmtl.data.columns import parse_columns
    from jobmtl.data.writing import ROW_FORMATS, check_destination, write_json_lines, write_rows
    from jobmtl.text.cleaning import clean_body

    if (file is None) == (text is None):
        raise SettingsError("Give either a FILE of postings or one --text.")
    asked = checked_options(
        Options(
            candidates=candidates,
            max_chars=max_chars,
            board=board,
            company=company,
            avoid=avoid,
            category=category,
            phrase=phrase,
        )
    )
    folder = find_model(model)
    if out is not None:
        check_destination(out, ROW_FORMATS, file)
    rows: Sequence[Posting | BadRow]
    if file is None:
        clean_body(text)
        rows = [Posting(id=1, body=text or "")]
    else:
        remembered = folder.manifest.config.data.columns
        wanted: Columns = {
            role: names for role, names in remembered.items() if role in ("id", "body")
        }
        rows = read_file(file, parse_columns(columns or []), wanted).rows

    from jobmtl.artifacts.predictors import load_predictor

    predictor = load_predictor(folder)
    results = predictor.stream((row.body for row in rows if isinstance(row, Posting)), **asked)
    predictions = _in_order(rows, results, predictor.name)
    if out is None:
        write_json_lines(predictions, sys.stdout)
    else:
        write_rows(predictions, out)
        say(f"Wrote {len(rows):,} rows to {out}.")


def _in_order(
    rows: "Sequence[Posting | BadRow]", results: Iterator[Prediction], model: str | None
) -> Iterator[dict[str, Any]]:
    for row in rows:
        if isinstance(row, Posting):
            prediction = next(results)
        else:
            prediction = Prediction(model=model, error=row.reason)
        yield {"id": row.id} | prediction.model_dump()
