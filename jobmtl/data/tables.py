"""CSV, TSV and JSON Lines files, gzipped or not, as numbered rows."""

import csv
import gzip
import io
import json
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer

from jobmtl.errors import DataError

Row = dict[str, Any]

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: dict[int, Row]
    """Under the number that a person would find them by: a spreadsheet's row, or a line."""


def read_table(path: Path) -> Table:
    name = Path(path.name.lower().removesuffix(".gz"))
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a .csv or .jsonl file.")
    if path.exists() and name.suffix not in (*_DELIMITERS, *_JSON_LINES):
        raise DataError(f"Can't read the format of {path}. Save it as .csv, .tsv or .jsonl.")
    text = _read_text(path)
    if name.suffix in _JSON_LINES:
        rows = _json_rows(path, text)
    else:
        rows = _csv_rows(path, text, _DELIMITERS[name.suffix])
    if not rows:
        raise DataError(f"{path} has no rows. Export the postings again.")
    return Table(path, list(dict.fromkeys(key for row in rows.values() for key in row)), rows)


def _read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    try:
        raw = gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
    except (OSError, EOFError, zlib.error):
        raise DataError(f"{path} isn't a whole gzip file. Copy or compress it again.") from None
    encodings = ["utf_8", "cp932", "utf_16"]
    readings = charset_normalizer.from_bytes(raw, cp_isolation=encodings, threshold=1.0)
    # In that order, since a short UTF-8 file can look more like CP932 than it does itself.
    text = min(readings, key=lambda reading: encodings.index(reading.encoding), default=None)
    if text is None:
        raise DataError(f"{path} isn't UTF-8, CP932 or UTF-16 text. Save it as UTF-8.")
    return str(text)


def _json_rows(path: Path, text: str) -> dict[int, Row]:
    rows = {}
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            # pandas writes NaN for a missing value.
            row = json.loads(line, strict=False, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise DataError(
                f"Line {number} of {path} isn't a JSON object. "
                'Give each posting one line, like {"body": "…"}.'
            )
        rows[number] = row
    return rows


def _csv_rows(path: Path, text: str, delimiter: str) -> dict[int, Row]:
    csv.field_size_limit(2**31 - 1)
    records = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    filled = {}
    number = 0
    try:
        for number, cells in enumerate(records, 1):
            if any(map(str.strip, cells)):
                filled[number] = cells
    except csv.Error:
        raise DataError(
            f"Row {number + 1} of {path} has a stray or unclosed quote. "
            "Put the cell in quotes, and double the quotes inside it."
        ) from None
    if not filled:
        return {}
    header = [name.strip() for name in filled.pop(min(filled))]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise DataError(f"{path} has two columns named {repeated[0]}. Rename one.")
    for number, cells in filled.items():
        if any(map(str.strip, cells[len(header) :])):
            raise DataError(
                f"Row {number} of {path} has {len(cells)} cells, but the header has {len(header)}. "
                f"Start the file with its header, and quote cells that hold {delimiter!r}."
            )
    return {number: dict(zip(header, cells, strict=False)) for number, cells in filled.items()}
