"""Excel workbooks. They are read into memory, as their shared strings must be anyway."""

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
            sheet = _choose_sheet(path, headers)
            rows = list(headers[sheet].rows(_records(sheet), too_many=None))
    except DataError:
        raise
    # A damaged workbook can raise nearly anything, from zip, XML or openpyxl.
    except Exception:
        raise DataError(
            f"{path} is a damaged workbook, or has a password. Save it again as .xlsx."
        ) from None
    notes = headers[sheet].notes
    if others := [other.title for other in sheets if headers[other].cells and other is not sheet]:
        notes = [f"Read the sheet {sheet.title}, and not {', '.join(others)}.", *notes]
    return Source(partial(iter, rows), notes)


def _choose_sheet(path: StoragePath, headers: dict[Any, Header]) -> Any:
    best = max(header.score for header in headers.values())
    tied = [sheet for sheet, header in headers.items() if header.score == best and header.cells]
    if best and len(tied) > 1:
        raise DataError(
            f"{path} has postings in the sheets {' and '.join(sheet.title for sheet in tied)}. "
            "Put them in one sheet, or hide those that aren't wanted."
        )
    return next(iter(tied or headers))


def _records(sheet: Any) -> Iterator[Record]:
    # Some programs record too small a sheet size, which would hide the cells beyond it.
    sheet.reset_dimensions()
    return enumerate(([*map(_displayed_value, cells)] for cells in sheet.iter_rows()), 1)


def _displayed_value(cell: Any) -> Any:
    """7 in the number format 000 is "007", and an error such as #N/A is `None`."""
    value = cell.value
    if isinstance(value, str):
        return None if cell.data_type == "e" else unescape(value)
    if type(value) is int and _ZEROS.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
