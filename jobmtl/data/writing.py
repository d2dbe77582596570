"""Rows to JSON Lines or CSV. A file appears whole or not at all."""

import csv
import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from jobmtl.data.tables import Row
from jobmtl.errors import DataError


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row, ensure_ascii=False) + "\n")


def write_rows(rows: Iterable[Row], path: Path) -> None:
    """The extension chooses the format. For CSV, all rows have the same keys."""
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise DataError(f"Can't write the format of {path}. End its name with .jsonl or .csv.")
    is_csv = path.suffix.lower() == ".csv"
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Excel reads UTF-8 only after a byte-order mark.
        with partial.open("w", encoding="utf-8-sig" if is_csv else "utf-8", newline="") as stream:
            (_write_csv if is_csv else write_json_lines)(rows, stream)
        partial.replace(path)
    except OSError as error:
        raise DataError(f"Can't write {path}: {error.strerror}. Choose another place.") from None
    finally:
        if partial.exists():
            partial.unlink()


def _write_csv(rows: Iterable[Row], stream: TextIO) -> None:
    writer = csv.writer(stream)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        writer.writerow(_inert(_cell(value)) for value in row.values())


def _cell(value: Any) -> Any:
    """A list has a line for each item, and an item's fields are parted by spaces."""
    if isinstance(value, list):
        return "\n".join(map(_cell, value))
    return " ".join(map(str, value.values())) if isinstance(value, dict) else value


def _inert(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
