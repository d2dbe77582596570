"""Reading a file for a command, and saying what was read."""

from collections import defaultdict
from pathlib import Path

from jobmtl.cli.console import say
from jobmtl.config.tree import Columns
from jobmtl.data.postings import PostingFile, read_postings
from jobmtl.errors import DataError

_NUMBERS_SHOWN = 20


def read_file(path: Path, named: Columns, remembered: Columns | None = None) -> PostingFile:
    file = read_postings(path, named, remembered)
    taken = ", ".join(
        role if names == [role] else f"{role}={'+'.join(names)}"
        for role, names in file.columns.items()
    )
    left = f"; not used: {', '.join(file.unused_columns)}" if file.unused_columns else ""
    say(f"{path}: {len(file.rows):,} rows with {taken}{left}.")

    by_reason = defaultdict(list)
    for row in file.bad_rows:
        by_reason[row.reason].append(str(row.number))
    for reason, numbers in by_reason.items():
        more = len(numbers) - _NUMBERS_SHOWN
        rows = ", ".join(numbers[:_NUMBERS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        say(f"Can't use row {rows}. {reason}")
    if not file.postings:
        raise DataError(f"No row of {path} can be used. Correct them, or give --column body=NAME.")
    return file
