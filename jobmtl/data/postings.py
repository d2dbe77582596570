"""Converts a table's rows to postings, and back."""

import ast
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from jobmtl.config.tree import ColumnRole, Columns
from jobmtl.data.columns import USUAL_ROLES, choose_columns
from jobmtl.data.formats import Row
from jobmtl.data.tables import Table, read_table
from jobmtl.errors import DataError
from jobmtl.schema import LABELS, TASKS, Posting, Prediction
from jobmtl.storage import Location, StoragePath
from jobmtl.text.cleaning import clean, clean_body, visible_text
from jobmtl.text.words import key_of

FORMULA = re.compile(r"\s*[=+@＝＋＠]|\s*[-－](?![\d.,]*$)")
_ITEM = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d++(?:\.\d*+)?""")
# A list of quoted strings or numbers. Any other text in brackets is a single label.
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM.pattern})(?:[,\s]+|(?=\])))*\]")
# A number stays text, or 1.10 would become 1.1.
_ITEM_READERS: dict[str, Callable[[str], Any]] = {"'": ast.literal_eval, '"': json.loads}
# Compressing costs time at every reading of a body, and pays only in a large file.
_UNCOMPRESSED_ROWS = 10_000


@dataclass(frozen=True)
class BadRow:
    id: str | int
    number: int
    reason: str


class Entry(NamedTuple):
    number: int
    cells: Row
    """The row's raw values."""
    parsed: Posting | BadRow


@dataclass(frozen=True)
class PostingFile:
    """Iterating over it reads the file again, a row at a time, unless it has been `loaded`."""

    table: Table
    columns: Columns
    loaded: list[Entry] | None = None
    """All the entries, with their raw cells dropped to save memory."""

    def __iter__(self) -> Iterator[Entry]:
        if self.loaded is not None:
            return iter(self.loaded)
        return (
            Entry(number, {}, BadRow(number, number, row))
            if isinstance(row, str)
            else Entry(number, row, _posting(row, number, self.columns))
            for number, row in self.table.source.rows()
        )

    def windows(self, size: int) -> Iterator[list[Entry]]:
        entries = iter(self)
        while window := list(islice(entries, size)):
            yield window

    @property
    def unused_columns(self) -> list[str]:
        used = {name for names in self.columns.values() for name in names}
        return [name for name in self.table.columns if name not in used]

    @property
    def postings(self) -> list[Posting]:
        return [entry.parsed for entry in self if isinstance(entry.parsed, Posting)]

    @property
    def bad_rows(self) -> list[BadRow]:
        return [entry.parsed for entry in self if isinstance(entry.parsed, BadRow)]


def open_postings(
    location: Location,
    named: Columns | None = None,
    remembered: Columns | None = None,
    roles: Collection[ColumnRole] = USUAL_ROLES,
) -> PostingFile:
    """`named` columns must exist. Those that a model `remembered` are used if they exist."""
    named, remembered = named or {}, remembered or {}
    wanted = [name for names in (*named.values(), *remembered.values()) for name in names]
    table = read_table(StoragePath.at(location), wanted)
    return PostingFile(table, choose_columns(table, named, remembered, roles))


def read_postings(
    location: Location,
    named: Columns | None = None,
    remembered: Columns | None = None,
    roles: Collection[ColumnRole] = USUAL_ROLES,
) -> PostingFile:
    """Like `open_postings`, but loads the rows into memory."""
    file = open_postings(location, named, remembered, roles)
    entries = [
        Entry(number, {}, to_hold(parsed, count) if isinstance(parsed, Posting) else parsed)
        for count, (number, _, parsed) in enumerate(file)
    ]
    return replace(file, loaded=entries)


def to_hold(posting: Posting, count: int) -> Posting:
    """The posting as it should be kept in memory, beside `count` others."""
    return posting if count < _UNCOMPRESSED_ROWS else posting.compressed()


def as_row(posting: Posting) -> Row:
    """The row that reads back as this posting."""
    row = {
        "id": posting.id,
        "body": posting.body,
        "headline": posting.headline,
        "phrase": posting.phrase,
        "category": posting.answer("category") or list(posting.categories) or None,
        "company": posting.company,
        "date": posting.date,
        "hooks": list(posting.hooks) or None,
        "model_labelled": list(posting.model_labelled) or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def from_row(row: Row) -> Posting:
    """The inverse of `as_row`. It cleans nothing."""
    category = row.get("category", [])
    categories = (category,) if isinstance(category, str) else tuple(category)
    texts = row.get("headline"), row.get("phrase")
    return Posting(
        row["id"],
        row["body"],
        *texts,
        categories,
        row.get("company"),
        row.get("date"),
        tuple(row.get("hooks", ())),
        tuple(row.get("model_labelled", ())),
    )


def read_predictions(location: Location, postings: Sequence[Posting]) -> list[Prediction]:
    """From a file with any of the outputs as columns: matched to `postings` by id, or in order."""
    missing = Prediction(error="The file has no row with this id.")
    return [
        missing if row is None else _prediction(row) for row in predicted_rows(location, postings)
    ]


def predicted_rows(location: Location, postings: Sequence[Posting]) -> list[Row | None]:
    """The cells behind `read_predictions`. Each row has every column, under its name's key."""
    table, by_id = (
        read_table(StoragePath.at(location), TASKS),
        defaultdict[str, list[Row | None]](list),
    )
    blank = dict.fromkeys(map(key_of, table.columns))
    if blank.keys().isdisjoint(TASKS):
        raise DataError(f"{table.path} has no predictions. Name a column {' or '.join(TASKS)}.")
    for _, row in table.source.rows():
        cells = {key_of(name): row[name] for name in row} if isinstance(row, dict) else {}
        by_id[clean(_unescaped(as_string(cells.get("id"))))].append(blank | cells)
    if "id" not in blank:
        return by_id[""]
    if not any(str(posting.id) in by_id for posting in postings):
        raise DataError(f"No id in {table.path} is a posting's. Correct them, or drop the column.")
    return [(by_id[str(posting.id)] or [None]).pop(0) for posting in postings]


def _prediction(cells: Row) -> Prediction:
    outputs = {task: _line(cells.get(task), task) for task in TASKS}
    # `predict` writes a list to a spreadsheet with a line for each item.
    labels = [x for cell in _labels_in(cells.get("labels")) for x in as_string(cell).splitlines()]
    error = None if any(outputs.values()) else "The row has no output."
    return Prediction.model_validate(outputs | {"labels": labels, "error": error})


def _posting(row: Row, number: int, columns: Columns) -> Posting | BadRow:
    def cell(role: ColumnRole) -> Any:
        return row.get(columns[role][0]) if columns.get(role) else None

    def items(role: ColumnRole) -> tuple[str, ...]:
        if cell(role) is None:
            return ()
        return tuple(dict.fromkeys(filter(None, (_line(x, role) for x in _labels_in(cell(role))))))

    raw_id = cell("id")
    id_ = raw_id if type(raw_id) is int else clean(_unescaped(as_string(raw_id))) or number
    try:
        parts = (_text(row.get(name), "body") for name in columns["body"])
        marks = " ".join(items("model_labelled"))
        return Posting(
            id=id_,
            body=clean_body("\n".join(part for part in parts if part.strip())),
            headline=_line(cell("headline"), "headline"),
            phrase=_line(cell("phrase"), "phrase"),
            categories=items("category"),
            company=_line(cell("company"), "company"),
            date=clean(as_string(cell("date"))) or None,
            hooks=items("hooks"),
            model_labelled=tuple(label for label in LABELS if label in marks),
        )
    except DataError as error:
        return BadRow(id_, number, str(error))


def _labels_in(cell: Any) -> list[Any]:
    """A cell's labels. A list in text may be in JSON, Python or NumPy (no commas) syntax."""
    if isinstance(cell, str) and _LIST.fullmatch(cell.strip()):
        items = _ITEM.findall(cell)
        with suppress(ValueError, SyntaxError):
            return [_ITEM_READERS.get(item[0], str)(item) for item in items]
    return cell if isinstance(cell, list) else [cell]


def _text(value: Any, role: ColumnRole) -> str:
    if isinstance(value, list | dict):
        raise DataError(f"The {role} is a JSON list or object. Give it as text.")
    return _unescaped(as_string(value))


def _unescaped(text: str) -> str:
    """A CSV file, `label`'s included, has an apostrophe before text that looks like a formula."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text, 1) else text


def as_string(value: Any) -> str:
    # pandas stores an integer column with gaps as floats, with NaN for the gaps.
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):
        return "" if math.isnan(value) else str(int(value))
    return "" if value is None else str(value)


def _line(value: Any, role: ColumnRole) -> str | None:
    # A label is an identifier, so one like _other_ keeps its marks.
    return _visible_line(_text(value, role), role != "category")


@lru_cache(maxsize=2**12)
def _visible_line(text: str, markdown: bool) -> str | None:
    """Labels and companies repeat, so the cache saves both cleaning them and holding copies."""
    return visible_text(text, markdown).replace("\n", " ") or None
