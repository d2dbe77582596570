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
from jobmtl.schema import Posting, Prediction

if TYPE_CHECKING:
    from jobmtl.data.postings import BadRow
    from jobmtl.inference.predictor import Predictor


def predict(
    model: options.Model,
    file: Annotated[Path | None, Argument(metavar="FILE", help=options.DATA_HELP)] = None,
    text: Annotated[str | None, Option(help="One posting's body, in place of FILE.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write .jsonl or .csv here, not standard output.")
    ] = None,
    columns: options.ColumnNames = None,
) -> None:
    """Predict for each posting: one row out for each row in, in order."""
    from jobmtl.artifacts.store import find_model
    from jobmtl.cli.reading import read_file
    from jobmtl.data.columns import parse_columns
    from jobmtl.data.writing import write_json_lines, write_rows
    from jobmtl.text.cleaning import clean_body

    if (file is None) == (text is None):
        raise SettingsError("Give either a FILE of postings or one --text.")
    folder = find_model(model)
    rows: Sequence[Posting | BadRow]
    if file is None:
        rows = [Posting(id=1, body=clean_body(text))]
    else:
        remembered = folder.manifest.config.data.columns
        wanted: Columns = {
            role: names for role, names in remembered.items() if role in ("id", "body")
        }
        rows = read_file(file, parse_columns(columns or []), wanted).rows
        if out is not None and out.exists() and out.samefile(file):
            raise SettingsError(f"--out would replace the input, {file}. Give another name.")

    from jobmtl.artifacts.predictors import load_predictor

    predictions = _predictions(load_predictor(folder), rows)
    if out is None:
        write_json_lines(predictions, sys.stdout)
    else:
        write_rows(predictions, out)
        say(f"Wrote {len(rows):,} rows to {out}.")


def _predictions(
    predictor: "Predictor", rows: "Sequence[Posting | BadRow]"
) -> Iterator[dict[str, Any]]:
    results = predictor.stream(row.body for row in rows if isinstance(row, Posting))
    for row in rows:
        if isinstance(row, Posting):
            prediction = next(results)
        else:
            prediction = Prediction(model=predictor.name, error=row.reason)
        yield {"id": row.id} | prediction.model_dump()
