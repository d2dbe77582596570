"""A predictions file's columns, and streaming writers of JSON Lines, CSV, Excel and Parquet."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow
from pyarrow import float64, int64, list_, string, struct

from jobmtl.data.formats import Row
from jobmtl.data.postings import FORMULA, BadRow, Entry, PostingFile
from jobmtl.schema import Posting, Prediction, Problem, Review
from jobmtl.storage import StoragePath, atomic_write

Types = Mapping[str, pyarrow.DataType]

ROW_FORMATS = (".jsonl", ".csv", ".xlsx", ".parquet")
EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARS = 2**15 - 1
_BATCH_ROWS = 1024
# Characters that XML forbids, and literal text that looks like Excel's _xHHHH_ escape for them.
# A pattern that starts with one set of characters is searched for several times as fast.
_NOT_IN_EXCEL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff_](?:(?<!_)|(?=x[0-9A-Fa-f]{4}_))")
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)

_PASSAGES = list_(struct({"start": int64(), "end": int64(), "text": string()}))
REVIEW_TYPES: Types = {
    "problems": list_(struct(dict.fromkeys(Problem.model_fields, string()))),
    "support": _PASSAGES,
    "error": string(),
}
_PREDICTION_TYPES: Types = dict.fromkeys(Prediction.model_fields, string()) | {
    "candidates": list_(string()),
    "quality": float64(),
    "confidence": float64(),
    "categories": list_(struct({"label": string(), "probability": float64()})),
    "labels": list_(string()),
    "flags": list_(string()),
    "passages": _PASSAGES,
    "support": _PASSAGES,
}


@dataclass(frozen=True)
class Layout:
    input_names: dict[str, str]
    types: Types

    @classmethod
    def of(cls, file: PostingFile | None, results: Types = _PREDICTION_TYPES) -> "Layout":
        """A column with a result's name, such as `headline`, becomes `input_headline`."""
        columns = dict(file.table.columns) if file else {}
        id_column = next(iter(file.columns.get("id", ())), None) if file else None
        is_number = id_column is None or pyarrow.types.is_integer(columns[id_column])
        if id_column == "id":
            del columns["id"]
        names, taken = {}, {"id", *results}
        for column in columns:
            name = column
            while name in taken or (name != column and name in columns):
                name = f"input_{name}"
            taken.add(name)
            names[column] = name
        input_types = {names[column]: type_ for column, type_ in columns.items()}
        return cls(names, {"id": int64() if is_number else string(), **input_types, **results})

    def row(self, entry: Entry, result: Prediction | Review, **more: object) -> Row:
        cells = {name: entry.cells.get(column) for column, name in self.input_names.items()}
        return {"id": entry.parsed.id, **cells, **result.model_dump(), **more}

    def rows(
        self, entries: list[Entry], predict: Callable[[list[str]], Iterator[Prediction]], model: str
    ) -> Iterator[tuple[int, Row]]:
        """Each entry's row, with its number in the file. One that wasn't read gets its error."""
        results = predict([e.parsed.body for e in entries if isinstance(e.parsed, Posting)])
        for entry in entries:
            if isinstance(entry.parsed, BadRow):
                yield (
                    entry.number,
                    self.row(entry, Prediction(model=model, error=entry.parsed.reason)),
                )
            else:
                yield entry.number, self.row(entry, next(results))


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(_ENCODER.encode({key: _finite(value) for key, value in row.items()}) + "\n")


def write_rows(rows: Iterable[Row], path: StoragePath, types: Types | None = None) -> None:
    """The path's suffix picks the format. Except in JSON Lines, rows must have the same keys."""
    suffix = Path(path.name.lower()).suffix
    with atomic_write(path) as partial:
        if suffix == ".xlsx":
            from jobmtl.data.workbook import write_workbook  # openpyxl is slow to import

            write_workbook(_grid(rows, _excel_cell), partial, "Predictions")
        elif suffix == ".parquet":
            _write_parquet(rows, partial, types or {})
        else:
            # Excel needs a byte-order mark to read UTF-8. Lone surrogates are written as escapes.
            codec = "utf-8-sig" if suffix == ".csv" else "utf-8"
            with partial.open("w", encoding=codec, errors="backslashreplace", newline="") as text:
                if suffix == ".csv":
                    csv.writer(text).writerows(_grid(rows, _escape_formula))
                else:
                    write_json_lines(rows, text)


def excel_text(value: Any) -> str:
    """A value as text that a workbook's cell can hold."""
    text = _NOT_IN_EXCEL.sub(lambda match: f"_x{ord(match[0]):04X}_", _text(value))
    return text if len(text) <= _EXCEL_CHARS else f"{text[: _EXCEL_CHARS - 1]}…"


def _excel_cell(value: Any) -> Any:
    # Excel keeps only 15 digits of a number, so longer ones are written as text.
    if value is None or (isinstance(value, int | float) and abs(value) < 10**15):
        return value
    return excel_text(value)


def _write_parquet(rows: Iterable[Row], path: Path, types: Types) -> None:
    from pyarrow import parquet

    schema, remaining = pyarrow.schema(types), iter(rows)
    strings = [name for name, type_ in types.items() if type_ == pyarrow.string()]
    with path.open("wb") as stream, parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(remaining, _BATCH_ROWS)):
            for row in batch:
                row.update({name: _text(row[name]) for name in strings if row[name] is not None})
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def _grid(rows: Iterable[Row], cell: Callable[[Any], Any]) -> Iterator[list[Any]]:
    for number, row in enumerate(rows):
        if number == 0:
            yield list(map(cell, row))
        yield [cell(_flatten(value)) for value in row.values()]


def _flatten(value: Any) -> Any:
    """A value as one cell: a line for each list item, and spaces between a dict's values."""
    if isinstance(value, list):
        return "\n".join(str(_flatten(item)) for item in value)
    return " ".join(map(str, value.values())) if isinstance(value, dict) else _finite(value)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text(value: Any) -> str:
    text = _ENCODER.encode(value) if isinstance(value, list | dict) else str(value)
    return text.encode(errors="backslashreplace").decode()


def _escape_formula(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
