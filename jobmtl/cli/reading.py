"""Reading a file for a command, and saying what was read."""

from collections import defaultdict
from collections.abc import Iterable

from jobmtl.config.tree import Columns
from jobmtl.data.postings import BadRow, PostingFile, read_postings
from jobmtl.errors import DataError
from jobmtl.reports.console import in_runs, say
from jobmtl.schema import Posting

_RUNS_SHOWN = 50


def read_file(location: str, named: Columns, remembered: Columns | None = None) -> PostingFile:
    file = read_postings(location, named, remembered)
    say(columns_in_words(file))
    say_unusable(file.bad_rows)
    check_usable(file)
    return file


def columns_in_words(file: PostingFile) -> str:
    taken = ", ".join(
        role if names == [role] else f"{role}={'+'.join(names)}"
        for role, names in file.columns.items()
        if names
    )
    left = f"; not used: {', '.join(file.unused_columns)}" if file.unused_columns else ""
    rows = f"{file.table.path}: {file.table.count:,} rows with {taken}{left}."
    return "\n".join([rows, *file.table.source.notes])


def say_unusable(rows: Iterable[BadRow]) -> None:
    by_reason = defaultdict(list)
    for row in rows:
        by_reason[row.reason].append(row.number)
    for reason, numbers in by_reason.items():
        runs = in_runs(numbers, _RUNS_SHOWN)
        listed = ", which `jobmtl check` lists" * runs.endswith("more")
        say(f"Can't use row {runs}{listed}. {reason}")


def check_usable(file: PostingFile) -> None:
    if not any(isinstance(entry.read, Posting) for entry in file):
        first = next(iter(file)).read
        assert isinstance(first, BadRow)
        raise DataError(
            f"No row of {file.table.path} can be used. Row {first.number}: {first.reason} "
            "If that is the wrong column, give --column body=NAME."
        )
