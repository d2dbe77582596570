"""A file's rows with their new labels, under column names that `train` takes with no options."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pyarrow import string

from jobmtl.data.columns import USUAL_ROLES
from jobmtl.data.formats import Row
from jobmtl.data.output import write_rows
from jobmtl.data.postings import Entry, PostingFile, as_string
from jobmtl.labelling.teacher import Labels
from jobmtl.schema import TASKS, Label, Posting
from jobmtl.storage import StoragePath

_MARKS = "model_labelled"


def write_labelled(
    file: PostingFile,
    fill: Sequence[Label],
    labels_of: Callable[[Posting], Labels],
    out: StoragePath,
) -> None:
    """Every row and every cell is kept, as the file had it."""
    names, body = _column_names(file), file.columns["body"]
    types = {name: file.table.columns[column] for column, name in names.items()}
    types |= dict.fromkeys(["body", *fill, _MARKS], string())
    # A spreadsheet's cell can't hold a list, but the readers take one that is written as JSON.
    as_cell = _unchanged if out.name.lower().endswith(".jsonl") else _list_as_json

    def row(entry: Entry) -> Row:
        cells = dict.fromkeys(types) | {names[c]: value for c, value in entry.cells.items()}
        if len(body) > 1:
            cells["body"] = "\n".join(
                filter(str.strip, (as_string(entry.cells.get(c)) for c in body))
            )
        if isinstance(posting := entry.parsed, Posting) and (labels := labels_of(posting)):
            cells |= {name: new if name == "hooks" else new[0] for name, new in labels.items()}
            marks = [task for task in TASKS if task in labels or task in posting.model_labelled]
            cells[_MARKS] = marks or None
        return {name: as_cell(value) for name, value in cells.items()}

    rows: Iterator[Row] = map(row, replace(file, loaded=None))
    write_rows(rows, out, types)


def _column_names(file: PostingFile) -> dict[str, str]:
    """A column is named for its role. One that only has a role's name becomes `input_…`."""
    roles: dict[str, str] = {c[0]: role for role, c in file.columns.items() if len(c) == 1}
    names = {}
    for column in file.table.columns:
        name = roles.get(column, column)
        if column not in roles and column in USUAL_ROLES:
            while name in file.table.columns:
                name = f"input_{name}"
        names[column] = name
    return names


def _unchanged(value: Any) -> Any:
    return value


def _list_as_json(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else value
