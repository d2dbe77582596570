"""Writing results. A file appears whole or not at all."""

import csv
import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from jobmtl.data.place import Place
from jobmtl.data.tables import Row
from jobmtl.errors import DataError

ROW_FORMATS = (".jsonl", ".csv")


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row, ensure_ascii=False) + "\n")


def write_rows(rows: Iterable[Row], place: Place) -> None:
    """In the one of `ROW_FORMATS` that the name ends with. For CSV, all rows have the same keys."""
    is_csv = place.name.lower().endswith(".csv")
    # Excel reads UTF-8 only after a byte-order mark.
    encoding = "utf-8-sig" if is_csv else "utf-8"
    with whole_file(place) as partial, partial.open("w", encoding=encoding, newline="") as stream:
        (_write_csv if is_csv else write_json_lines)(rows, stream)


def write_page(page: str, place: Place) -> None:
    with whole_file(place) as partial:
        # A file's name may hold bytes that are no text.
        partial.write_text(page, encoding="utf-8", errors="replace")


def checked_destination(location: str, suffixes: Sequence[str], source: str | None) -> Place:
    """Before the slow work. The suffix also keeps a slip from replacing another kind of file."""
    place = Place.at(location)
    with _explained(place):
        if source and _is_same_file(place, Place.at(source)):
            raise DataError(f"{place} would replace the input. Give another name.")
        if place.is_folder():
            raise DataError(f"{place} is a folder. Name a file in it.")
        if not place.name.lower().endswith(tuple(suffixes)):
            raise DataError(
                f"Can't write the format of {place}. End its name with {' or '.join(suffixes)}."
            )
        probe = replace(place, path=f"{place.path.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial")
        probe.write(b"")
        probe.remove()
    return place


@contextmanager
def whole_file(place: Place) -> Iterator[Path]:
    """A file to write, which appears at `place` unless something fails."""
    with _explained(place), place.writing() as partial:
        yield partial


@contextmanager
def _explained(place: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't write {place}: {cause}. Choose another place.") from None


def _is_same_file(one: Place, other: Place) -> bool:
    if one.is_local and other.is_local and one.exists() and other.exists():
        return Path(one.path).samefile(other.path)
    return one == other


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
