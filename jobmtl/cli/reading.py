"""Reading a file for a command, and saying what was read."""

from collections import Counter, defaultdict
from collections.abc import Callable

from jobmtl.cli.console import say
from jobmtl.config.tree import Columns
from jobmtl.data.postings import BadRow, PostingFile, read_postings
from jobmtl.errors import DataError

_NUMBERS_SHOWN = 20


def read_file(
    location: str,
    named: Columns,
    remembered: Columns | None = None,
    read: Callable[..., PostingFile] = read_postings,
) -> PostingFile:
    file = read(location, named, remembered)
    place, count = file.table.place, file.table.count
    taken = ", ".join(
        role if names == [role] else f"{role}={'+'.join(names)}"
        for role, names in file.columns.items()
    )
    left = f"; not used: {', '.join(file.unused_columns)}" if file.unused_columns else ""
    say(f"{place}: {count:,} rows with {taken}{left}.")

    counts, shown = Counter[str](), defaultdict[str, list[str]](list)
    for row in file:
        if isinstance(row, BadRow):
            counts[row.reason] += 1
            shown[row.reason] += [str(row.number)] * (counts[row.reason] <= _NUMBERS_SHOWN)
    for reason, numbers in shown.items():
        more = counts[reason] - len(numbers)
        say(f"Can't use row {', '.join(numbers)}{f' and {more:,} more' * bool(more)}. {reason}")
    if counts.total() == count:
        raise DataError(f"No row of {place} can be used. Correct them, or give --column body=NAME.")
    return file
