"""`jobmtl predict`: a file or one text through a model. No file is ever held whole."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.store import find_model
from jobmtl.config.llm import llm_settings
from jobmtl.config.tree import Columns
from jobmtl.data.formats import Row
from jobmtl.data.output import EXCEL_ROWS, ROW_FORMATS, Layout, write_json_lines, write_rows
from jobmtl.data.postings import Entry, PostingFile, open_postings
from jobmtl.errors import DataError, SettingsError
from jobmtl.pipeline.inputs import RANGES_SHOWN, check_usable, describe_columns
from jobmtl.reports.console import as_ranges, say
from jobmtl.runs.folder import refuse_run_file
from jobmtl.schema import Options, Posting, checked_options
from jobmtl.storage import StoragePath, checked_destination
from jobmtl.text.cleaning import clean_body


def predict(
    model: str,
    data: str | None,
    text: str | None,
    out: str | None,
    workers: int,
    columns: Columns,
    options: Mapping[str, object],
) -> None:
    """Writes one row for each row of `data`, or one for `text`, to `out` or standard output."""
    if (data is None) == (text is None):
        raise SettingsError("Give either a FILE of postings or one --text.")
    asked, folder = checked_options(options), find_model(model)
    path = checked_output(out, data)
    if asked.get("llm"):
        _announce_llm(workers)
    if data is None:
        _predict_text(folder, text or "", asked, path)
    else:
        _predict_file(folder, data, columns, asked, path, workers)


def _announce_llm(workers: int) -> None:
    if workers > 1:
        raise SettingsError(
            "With --llm the time goes on waiting, which --workers can't shorten. "
            "Leave it out, and raise JOBMTL_LLM_CONCURRENCY."
        )
    llm = llm_settings()
    which = "Postings flagged needs_editing" if llm.only_flagged else "Postings"
    say(f"{which} go to {llm.model} at {llm.url}, for at most {llm.tokens_per_day:,} tokens.")


def _predict_text(model: ModelFolder, text: str, options: Options, out: StoragePath | None) -> None:
    clean_body(text)
    from jobmtl.artifacts.serialization import load_predictor

    prediction, layout = load_predictor(model).predict(text, **options), Layout.of(None)
    write_output([layout.row(Entry(1, {}, Posting(1, text)), prediction)], layout, out)


def _predict_file(
    model: ModelFolder,
    data: str,
    columns: Columns,
    options: Options,
    out: StoragePath | None,
    workers: int,
) -> None:
    file = open_postings(data, columns, model.manifest.config.data.columns, ("id", "body"))
    say(describe_columns(file))
    check_usable(file)
    check_row_count(file, out)
    from jobmtl.artifacts.serialization import load_predictor
    from jobmtl.inference.predictor import WINDOW

    # Loaded even if workers will predict, so that a wrong model or option is refused at once.
    predictor, layout = load_predictor(model), Layout.of(file)
    predictor.resolve(options)
    failed, undrafted = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)

    def noting_failures(rows: Iterable[tuple[int, Row]]) -> Iterator[Row]:
        for number, row in rows:
            if row["error"]:
                failed[row["error"]].append(number)
            elif row["llm_error"]:
                undrafted[row["llm_error"]].append(number)
            yield row

    with ExitStack() as stack:
        # A worker with no window to take would only cost its start.
        if (workers := min(workers, -(-file.table.count // WINDOW))) > 1:
            from jobmtl.cluster.predict import predict_on_workers

            rows = stack.enter_context(predict_on_workers(model, file, options, workers))
        else:
            stream, name = partial(predictor.stream, **options), model.manifest.name
            rows = (row for part in file.windows(WINDOW) for row in layout.rows(part, stream, name))
        write_output(noting_failures(rows), layout, out)
    for reason, numbers in failed.items():
        say(f"Can't use row {as_ranges(numbers, RANGES_SHOWN)}. {reason}")
    for reason, numbers in undrafted.items():
        say(f"Row {as_ranges(numbers, RANGES_SHOWN)} kept the local headline. {reason}")
    if out is not None:
        say(f"Wrote {file.table.count:,} rows to {out}.")


def checked_output(out: str | None, data: str | None) -> StoragePath | None:
    if out is None:
        return None
    refuse_run_file(path := checked_destination(out, ROW_FORMATS, data))
    return path


def check_row_count(file: PostingFile, out: StoragePath | None) -> None:
    if out and out.name.lower().endswith(".xlsx") and file.table.count > EXCEL_ROWS:
        raise DataError(f"Excel takes only {EXCEL_ROWS:,} rows. End --out with .csv or .parquet.")


def write_output(rows: Iterable[Row], layout: Layout, out: StoragePath | None) -> None:
    if out is None:
        write_json_lines(rows, sys.stdout)
    else:
        write_rows(rows, out, layout.types)
