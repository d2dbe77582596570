"""`jobmtl predict`."""

import sys
from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.cli.console import say
from jobmtl.config.tree import Columns
from jobmtl.errors import SettingsError
from jobmtl.schema import Options, Posting, checked_options


def predict(
    model: options.Model,
    file: Annotated[str | None, Argument(metavar="FILE", help=options.DATA_HELP)] = None,
    text: Annotated[str | None, Option(help="One posting's body, in place of FILE.")] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Write .jsonl or .csv here, not standard output.")
    ] = None,
    workers: Annotated[
        int, Option(min=1, metavar="N", help="Processes that share a large FILE, on Ray.")
    ] = 1,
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
    from jobmtl.data.postings import open_postings
    from jobmtl.data.writing import ROW_FORMATS, checked_destination, write_json_lines, write_rows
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
    place = None if out is None else checked_destination(out, ROW_FORMATS, file)
    if file is None:
        clean_body(text)
        postings = None
    else:
        remembered = folder.manifest.config.data.columns
        wanted: Columns = {
            role: names for role, names in remembered.items() if role in ("id", "body")
        }
        postings = read_file(file, parse_columns(columns or []), wanted, open_postings)

    from jobmtl.artifacts.predictors import load_predictor
    from jobmtl.inference.rows import predicted_rows, windows

    # Here even with workers, so that a wrong model or option is refused before any starts.
    predictor = load_predictor(folder)
    predictor.brief(asked)
    with ExitStack() as stack:
        if postings is not None and workers > 1:
            from jobmtl.cluster.predict import predict_on_workers

            rows = stack.enter_context(predict_on_workers(folder, postings, asked, workers))
        else:
            parts = windows(postings or [Posting(id=1, body=text or "")])
            rows = (row for part in parts for row in predicted_rows(predictor, part, asked))
        if place is None:
            write_json_lines(rows, sys.stdout)
        else:
            write_rows(rows, place)
            say(f"Wrote {postings.table.count if postings else 1:,} rows to {place}.")
