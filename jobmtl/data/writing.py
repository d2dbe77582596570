"""Writing results. A file appears whole or not at all."""

import csv
import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from jobmtl.data.tables import Row
from jobmtl.errors import DataError

ROW_FORMATS = (".jsonl", ".csv")


def write_json_lines(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row, ensure_ascii=False) + "\n")


def write_rows(rows: Iterable[Row], path: Path) -> None:
    """In the one of `ROW_FORMATS` that the name ends with. For CSV, all rows have the same keys."""
    is_csv = path.suffix.lower() == ".csv"
    # Excel reads UTF-8 only after a byte-order mark.
    encoding = "utf-8-sig" if is_csv else "utf-8"
    with whole_file(path) as partial, partial.open("w", encoding=encoding, newline="") as stream:
        (_write_csv if is_csv else write_json_lines)(rows, stream)


def check_destination(path: Path, suffixes: Sequence[str], source: Path | None) -> None:
    """Before the slow work. The suffix also keeps a slip from replacing another kind of file."""
    with _beside(path) as partial:
        if source and path.exists() and source.exists() and path.samefile(source):
            raise DataError(f"{path} would replace the input. Give another name.")
        if path.is_dir():
            raise DataError(f"{path} is a folder. Name a file in it.")
        if path.suffix.lower() not in suffixes:
            raise DataError(
                f"Can't write the format of {path}. End its name with {' or '.join(suffixes)}."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` unless something fails."""
    with _beside(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        yield partial
    except OSError as error:
        raise DataError(f"Can't write {path}: {error.strerror}. Choose another place.") from None
    finally:
        with suppress(OSError):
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
