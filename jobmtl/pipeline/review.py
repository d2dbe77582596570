"""`jobmtl review`: a file's headlines, or one, against their postings."""

from collections.abc import Iterator, Mapping

from jobmtl.artifacts.store import find_model
from jobmtl.config.tree import ColumnRole, Columns
from jobmtl.data.formats import Row
from jobmtl.data.output import REVIEW_TYPES, Layout
from jobmtl.data.postings import BadRow, Entry, open_postings
from jobmtl.errors import DataError, SettingsError
from jobmtl.pipeline.inputs import check_usable, describe_columns
from jobmtl.pipeline.predict import check_row_count, checked_output, write_output
from jobmtl.reports.console import say
from jobmtl.schema import Posting, Review, ReviewOptions, checked_review_options

_ROLES: tuple[ColumnRole, ...] = ("id", "body", "headline", "company")
_NO_HEADLINE = "The row has no headline."


def review(
    model: str,
    data: str | None,
    text: str | None,
    headline: str | None,
    out: str | None,
    columns: Columns,
    options: Mapping[str, object],
) -> None:
    """Writes one row for each row of `data`, or one for `text`, to `out` or standard output."""
    if (data is None) == (text is None) or (text is None) != (headline is None):
        raise SettingsError("Give either a FILE of postings, or both --text and --headline.")
    asked, folder = checked_review_options(options), find_model(model)
    path = checked_output(out, data)
    file = None
    if data is not None:
        file = open_postings(data, columns, folder.manifest.config.data.columns, _ROLES)
        say(describe_columns(file))
        check_usable(file)
        check_row_count(file, path)
        if not file.columns.get("headline"):
            raise DataError(f"{data} has no headline column. Name it with --column headline=NAME.")
    from jobmtl.artifacts.serialization import load_predictor

    predictor, layout = load_predictor(folder), Layout.of(file, REVIEW_TYPES)
    if file is None:
        result = predictor.review(text or "", headline or "", **asked)
        write_output([layout.row(Entry(1, {}, Posting(1, "")), result, error=None)], layout, path)
        return
    predictor.resolve(asked)
    counts = dict.fromkeys(["problems", "error"], 0)

    def reviewed(entry: Entry) -> Row:
        posting = entry.parsed
        try:
            if isinstance(posting, BadRow):
                raise DataError(posting.reason)
            if posting.headline is None:
                raise DataError(_NO_HEADLINE)
            own: ReviewOptions = {**asked, "company": asked.get("company") or posting.company}
            return layout.row(
                entry, predictor.review(posting.body, posting.headline, **own), error=None
            )
        except DataError as error:
            return layout.row(entry, Review(), error=str(error))

    def rows() -> Iterator[Row]:
        for row in map(reviewed, file):
            counts.update({name: count + bool(row[name]) for name, count in counts.items()})
            yield row

    write_output(rows(), layout, path)
    unread = f" {counts['error']:,} couldn't be reviewed: see `error`." if counts["error"] else ""
    say(f"{counts['problems']:,} of {file.table.count:,} headlines have a problem.{unread}")
    if path is not None:
        say(f"Wrote {file.table.count:,} rows to {path}.")
