"""CSV and TSV, whatever the separator."""

import csv
from collections.abc import Collection, Iterator
from functools import partial

from jobmtl.data.formats import NumberedRows, Source, TextFile
from jobmtl.data.formats.grid import Header, Record
from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

_SEPARATORS = ",\t;|"
# Far above a body's limit. It stops an unclosed quote from taking in the whole file.
_LONGEST_CELL = 2**24


def read_delimited(path: StoragePath, wanted: Collection[str], usual: str) -> Source:
    """Use the separator that gives the best header. Ties go to the suffix's `usual` one."""
    file = TextFile.at(path)
    headers = {
        separator: Header.among(_records(file, separator, strict=False), wanted)
        for separator in usual + _SEPARATORS
    }

    def header_rank(separator: str) -> tuple[int, ...]:
        header = headers[separator]
        return header.score, len(header.cells) > 1, -len(header.skipped), len(header.cells)

    separator = max(headers, key=header_rank)
    return Source(partial(_rows, file, separator, headers[separator]), headers[separator].notes)


def _rows(file: TextFile, separator: str, header: Header) -> NumberedRows:
    too_many = f"It has more cells than the header. Quote the cells that contain {separator!r}."
    return header.rows(_records(file, separator, strict=True), too_many)


def _records(file: TextFile, separator: str, strict: bool) -> Iterator[Record]:
    csv.field_size_limit(_LONGEST_CELL)
    number = 0
    with file.open() as text:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells
        except csv.Error:
            if strict:
                raise DataError(
                    f"Row {number + 1} of {file.path} has a stray or unclosed quote, so the rows "
                    "can't be told apart. Put the cell in quotes, and double the quotes inside it."
                ) from None
