"""A file's rows with their new labels, under column names that `train` takes with no options."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pyarrow import string

from jobmtl.data.columns import USUAL_ROLES
from jobmtl.data.formats import Row
from jobmtl.data.output import write_rows
from jobmtl.data.postings import Entry, PostingFile, as_string
from jobmtl.labelling.teacher import Labels
from jobmtl.schema import LABELS, Label, Posting
from jobmtl.storage import StoragePath

_MARKS = "model_labelled"


def write_labelled(
    file: PostingFile,
    fill: Sequence[Label],
    labels_of: Callable[[Posting], Labels],
    out: StoragePath,
) -> int:
    """Returns the rows written: all but those that couldn't be split into cells."""
    names, body = _column_names(file), file.columns["body"]
    types = {name: file.table.columns[column] for column, name in names.items()}
    # An empty column for each role that was left out, or `train` would guess another for it.
    left_out = [role for role, columns in file.columns.items() if not columns]
    types |= dict.fromkeys(["body", *left_out, *fill, _MARKS], string())
    # A spreadsheet's cell can't hold a list, but the readers take one that is written as JSON.
    is_grid, written = out.name.lower().endswith((".csv", ".xlsx")), 0

    def row(entry: Entry) -> Row:
        nonlocal written
        written += 1
        cells = dict.fromkeys(types) | {names[c]: value for c, value in entry.cells.items()}
        if len(body) > 1:
            cells["body"] = "\n".join(
                filter(str.strip, (as_string(entry.cells.get(c)) for c in body))
            )
        if isinstance(posting := entry.parsed, Posting) and (labels := labels_of(posting)):
            cells |= {name: new if name == "hooks" else new[0] for name, new in labels.items()}
            marks = [name for name in LABELS if name in labels or name in posting.model_labelled]
            cells[_MARKS] = marks
        return {name: _list_as_json(value) for name, value in cells.items()} if is_grid else cells

    write_rows((row(entry) for entry in replace(file, loaded=None) if entry.cells), out, types)
    return written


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


def _list_as_json(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else value
