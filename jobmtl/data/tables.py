"""CSV, TSV and JSON Lines files, gzipped or not, as numbered rows. No file is held whole."""

import codecs
import csv
import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import charset_normalizer

from jobmtl.data.place import Place
from jobmtl.errors import DataError

Row = dict[str, Any]
NumberedRows = Iterator[tuple[int, Row]]
"""Under the number that a person would find them by: a spreadsheet's row, or a line."""

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")
_ENCODINGS = ["utf_8", "cp932"]
_SAMPLE_BYTES = 2**20


@dataclass(frozen=True)
class Table:
    place: Place
    encoding: str
    columns: list[str]
    count: int

    def rows(self) -> NumberedRows:
        return _rows(self.place, self.encoding)


def read_table(place: Place) -> Table:
    """Goes through the whole file once, so that a fault at its end shows before any work."""
    if place.is_folder():
        raise DataError(f"{place} is a folder. Name a .csv or .jsonl file.")
    if place.exists() and _suffix(place) not in (*_DELIMITERS, *_JSON_LINES):
        raise DataError(f"Can't read the format of {place}. Save it as .csv, .tsv or .jsonl.")
    encoding, columns, count = _encoding(place), Row(), 0
    for _, row in _rows(place, encoding):
        columns |= row
        count += 1
    if not count:
        raise DataError(f"{place} has no rows. Export the postings again.")
    return Table(place, encoding, list(columns), count)


def _suffix(place: Place) -> str:
    return Path(place.name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(place: Place) -> Iterator[BinaryIO]:
    try:
        unpack: Any = gzip.open if place.name.lower().endswith(".gz") else io.BufferedReader
        with place.open() as raw, unpack(raw) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{place} isn't a whole gzip file. Copy or compress it again.") from None
    except UnicodeError:
        raise DataError(f"{place} isn't UTF-8, CP932 or UTF-16 text. Save it as UTF-8.") from None
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't read {place}: {cause}. Check the path.") from None


def _encoding(place: Place) -> str:
    """By the first lines that aren't all ASCII."""
    with _opened(place) as stream:
        blocks = iter(lambda: b"".join(stream.readlines(_SAMPLE_BYTES)), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        # A line's last byte is only half of a UTF-16 character.
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf_16"
        readings = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0)
    # UTF-8 first, since a short UTF-8 file can look more like CP932 than it does itself.
    return "cp932" if {reading.encoding for reading in readings} == {"cp932"} else "utf_8_sig"


def _rows(place: Place, encoding: str) -> NumberedRows:
    with _opened(place) as stream:
        text = io.TextIOWrapper(stream, encoding, newline="")
        if (delimiter := _DELIMITERS.get(_suffix(place))) is None:
            yield from _json_rows(place, text)
        else:
            yield from _csv_rows(place, text, delimiter)


def _json_rows(place: Place, text: TextIO) -> NumberedRows:
    # pandas writes NaN for a missing value.
    decode = json.JSONDecoder(strict=False, parse_constant=lambda _: None).decode
    for number, line in enumerate(text, 1):
        if not line.strip():
            continue
        try:
            row = decode(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise DataError(
                f"Line {number} of {place} isn't a JSON object. "
                'Give each posting one line, like {"body": "…"}.'
            )
        yield number, row


def _csv_rows(place: Place, text: TextIO, delimiter: str) -> NumberedRows:
    records = _filled_records(place, text, delimiter)
    header = [name.strip() for name in next(records, (0, []))[1]]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise DataError(f"{place} has two columns named {repeated[0]}. Rename one.")
    for number, cells in records:
        if any(map(str.strip, cells[len(header) :])):
            raise DataError(
                f"Row {number} of {place} has {len(cells)} cells, but the header has "
                f"{len(header)}. Start the file with its header, and quote cells that hold "
                f"{delimiter!r}."
            )
        yield number, dict(zip(header, cells, strict=False))


def _filled_records(place: Place, text: TextIO, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**31 - 1)
    number = 0
    try:
        for number, cells in enumerate(csv.reader(text, delimiter=delimiter, strict=True), 1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error:
        raise DataError(
            f"Row {number + 1} of {place} has a stray or unclosed quote. "
            "Put the cell in quotes, and double the quotes inside it."
        ) from None
