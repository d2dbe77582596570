"""Excel workbooks. One is held whole, as its shared strings must be anyway."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from jobmtl.data.formats import Source, opened
from jobmtl.data.formats.grid import Header, Record
from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

_ZEROS = re.compile("00+")


def read_excel(path: StoragePath, wanted: Collection[str]) -> Source:
    with opened(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = {sheet: Header.among(_records(sheet), wanted) for sheet in sheets}
            sheet = _choose(path, headers)
            rows = list(headers[sheet].rows(_records(sheet), too_many=None))
    except DataError:
        raise
    # A damaged workbook can raise nearly anything, from zip, XML or openpyxl.
    except Exception:
        raise DataError(
            f"{path} isn't a whole workbook, or it has a password. Save it again as .xlsx."
        ) from None
    others = [other.title for other, own in headers.items() if own.cells and other is not sheet]
    notes = [f"Read the sheet {sheet.title}, and not {', '.join(others)}."] * bool(others)
    return Source(partial(iter, rows), notes + headers[sheet].notes)


def _choose(path: StoragePath, headers: dict[Any, Header]) -> Any:
    best = max(header.score for header in headers.values())
    alike = [sheet for sheet, header in headers.items() if header.score == best and header.cells]
    if best and len(alike) > 1:
        raise DataError(
            f"{path} has postings in the sheets {' and '.join(sheet.title for sheet in alike)}. "
            "Put them in one sheet, or hide those that aren't wanted."
        )
    return next(iter(alike or headers))


def _records(sheet: Any) -> Iterator[Record]:
    # Some programs write a size that is too small, and the rest would be lost.
    sheet.reset_dimensions()
    return enumerate(([*map(_shown, cells)] for cells in sheet.iter_rows()), 1)


def _shown(cell: Any) -> Any:
    """As a person sees it: 7 in the format 000 is 007, and #N/A is nothing."""
    value = cell.value
    if isinstance(value, str):
        return None if cell.data_type == "e" else unescape(value)
    if type(value) is int and _ZEROS.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
