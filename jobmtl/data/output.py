"""Rows as JSON Lines, CSV, Excel or Parquet, a few at a time."""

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
from jobmtl.data.postings import Entry, PostingFile
from jobmtl.schema import Prediction
from jobmtl.storage import StoragePath, whole_file

Types = Mapping[str, pyarrow.DataType]

ROW_FORMATS = (".jsonl", ".csv", ".xlsx", ".parquet")
EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARS = 2**15 - 1
_ROWS_AT_ONCE = 1024
_FORMULA = re.compile(r"\s*[=+@＝＋＠]|\s*[-－](?![\d.,]*$)")
# What XML can't hold, and text that Excel would take for its way of writing those.
_NOT_IN_EXCEL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)

_PREDICTION: Types = dict.fromkeys(Prediction.model_fields, string()) | {
    "candidates": list_(string()),
    "confidence": float64(),
    "categories": list_(struct({"label": string(), "probability": float64()})),
    "labels": list_(string()),
    "flags": list_(string()),
    "passages": list_(struct({"start": int64(), "end": int64(), "text": string()})),
}


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(_ENCODER.encode({key: _finite(value) for key, value in row.items()}) + "\n")


def write_rows(rows: Iterable[Row], path: StoragePath, types: Types | None = None) -> None:
    """In the one of `ROW_FORMATS` that the name ends with. But for JSON, rows have alike keys."""
    suffix = Path(path.name.lower()).suffix
    with whole_file(path) as partial:
        if suffix == ".xlsx":
            _write_excel(rows, partial)
        elif suffix == ".parquet":
            _write_parquet(rows, partial, types or {})
        else:
            # Excel reads UTF-8 only after a byte-order mark. Half a character becomes its escape.
            encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"
            with partial.open(
                "w", encoding=encoding, errors="backslashreplace", newline=""
            ) as text:
                if suffix == ".csv":
                    csv.writer(text).writerows(_grid(rows, _inert))
                else:
                    write_json_lines(rows, text)


def _write_excel(rows: Iterable[Row], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Predictions")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        # Excel keeps 15 digits of a number.
        if value is None or (isinstance(value, int | float) and abs(value) < 10**15):
            return value
        text = _NOT_IN_EXCEL.sub(lambda match: f"_x{ord(match[0]):04X}_", _text(value))
        text = text if len(text) <= _EXCEL_CHARS else f"{text[: _EXCEL_CHARS - 1]}…"
        as_text = WriteOnlyCell(sheet, text)
        as_text.data_type = "s"
        return as_text

    for cells in _grid(rows, cell):
        sheet.append(cells)
    book.save(path)


def _write_parquet(rows: Iterable[Row], path: Path, types: Types) -> None:
    from pyarrow import parquet

    schema, remaining = pyarrow.schema(types), iter(rows)
    texts = [name for name, kind in types.items() if kind == pyarrow.string()]
    with path.open("wb") as stream, parquet.ParquetWriter(stream, schema) as writer:
        while some := list(islice(remaining, _ROWS_AT_ONCE)):
            for row in some:
                row.update({name: _text(row[name]) for name in texts if row[name] is not None})
            writer.write_table(pyarrow.Table.from_pylist(some, schema))


def _grid(rows: Iterable[Row], cell: Callable[[Any], Any]) -> Iterator[list[Any]]:
    for number, row in enumerate(rows):
        if number == 0:
            yield list(map(cell, row))
        yield [cell(_flat(value)) for value in row.values()]


def _flat(value: Any) -> Any:
    """A list has a line for each item, and an item's fields are parted by spaces."""
    if isinstance(value, list):
        return "\n".join(str(_flat(item)) for item in value)
    return " ".join(map(str, value.values())) if isinstance(value, dict) else _finite(value)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text(value: Any) -> str:
    text = _ENCODER.encode(value) if isinstance(value, list | dict) else str(value)
    return text.encode(errors="backslashreplace").decode()


def _inert(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


@dataclass(frozen=True)
class Layout:
    kept: dict[str, str]
    """Each input column's name in the output."""
    types: Types

    @classmethod
    def of(cls, file: PostingFile | None) -> "Layout":
        """A column with a prediction's name, such as `headline`, becomes `input_headline`."""
        columns = dict(file.table.columns) if file else {}
        id_column = next(iter(file.columns.get("id", ())), None) if file else None
        is_number = id_column is None or pyarrow.types.is_integer(columns[id_column])
        if id_column == "id":
            del columns["id"]
        kept, taken = {}, {"id", *_PREDICTION}
        for column in columns:
            name = column
            while name in taken or (name != column and name in columns):
                name = f"input_{name}"
            taken.add(name)
            kept[column] = name
        own = {kept[column]: kind for column, kind in columns.items()}
        return cls(kept, {"id": int64() if is_number else string(), **own, **_PREDICTION})

    def row(self, entry: Entry, prediction: Prediction) -> Row:
        cells = {name: entry.cells.get(column) for column, name in self.kept.items()}
        return {"id": entry.read.id, **cells, **prediction.model_dump()}
