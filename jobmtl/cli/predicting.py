"""A file or one text through a model, to a file or standard output. Nothing is held whole."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.cli.reading import check_usable, columns_in_words, say_unusable
from jobmtl.config.tree import Columns
from jobmtl.data.formats import Row
from jobmtl.data.output import EXCEL_ROWS, Layout, write_json_lines, write_rows
from jobmtl.data.postings import BadRow, Entry, open_postings
from jobmtl.errors import DataError
from jobmtl.reports.console import say
from jobmtl.schema import Options, Posting
from jobmtl.storage import StoragePath
from jobmtl.text.cleaning import clean_body

if TYPE_CHECKING:
    from jobmtl.inference.predictor import Predictor


def predict_text(model: ModelFolder, text: str, options: Options, out: StoragePath | None) -> None:
    clean_body(text)
    prediction, layout = _load(model).predict(text, **options), Layout.of(None)
    _write([layout.row(Entry(1, {}, Posting(1, text)), prediction)], layout, out)


def predict_file(
    model: ModelFolder,
    location: str,
    named: Columns,
    options: Options,
    out: StoragePath | None,
    workers: int,
) -> None:
    file = open_postings(location, named, model.manifest.config.data.columns, ("id", "body"))
    say(columns_in_words(file))
    check_usable(file)
    if out and out.name.lower().endswith(".xlsx") and file.table.count > EXCEL_ROWS:
        raise DataError(f"Excel takes only {EXCEL_ROWS:,} rows. End --out with .csv or .parquet.")
    # Here even with workers, so that a wrong model or option is refused before any starts.
    predictor, layout, failed = _load(model), Layout.of(file), list[BadRow]()
    predictor.brief(options)

    def noted(rows: Iterable[tuple[int, Row]]) -> Iterator[Row]:
        for number, row in rows:
            failed.extend([BadRow(row["id"], number, row["error"])] if row["error"] else [])
            yield row

    from jobmtl.inference.predictor import WINDOW
    from jobmtl.inference.rows import predicted_rows

    with ExitStack() as stack:
        # A worker with no window to take would only cost its start.
        if (workers := min(workers, -(-file.table.count // WINDOW))) > 1:
            from jobmtl.cluster.predict import predict_on_workers

            rows = stack.enter_context(predict_on_workers(model, file, options, workers))
        else:
            parts = (
                predicted_rows(predictor, own, options, layout) for own in file.windows(WINDOW)
            )
            rows = (row for part in parts for row in part)
        _write(noted(rows), layout, out)
    say_unusable(failed)
    if out is not None:
        say(f"Wrote {file.table.count:,} rows to {out}.")


def _load(model: ModelFolder) -> "Predictor":
    from jobmtl.artifacts.serialization import load_predictor

    return load_predictor(model)


def _write(rows: Iterable[Row], layout: Layout, out: StoragePath | None) -> None:
    if out is None:
        write_json_lines(rows, sys.stdout)
    else:
        write_rows(rows, out, layout.types)
