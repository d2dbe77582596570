"""Streams rows into a workbook of one sheet.

openpyxl makes the empty workbook, and the rows go into its sheet as text. It and XlsxWriter take
three times as long over them, in an object for each cell and a compression level that is fixed.
"""

import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.utils import get_column_letter

Cell = str | int | float | None
"""Text must have only characters that XML allows, and a number must be finite."""

_SHEET = "xl/worksheets/sheet1.xml"
_NO_ROWS = re.compile("<sheetData ?/>|<sheetData></sheetData>")
# Some programs refuse ZIP64, so only a sheet too large for plain ZIP gets it.
_PLAIN_ZIP_BYTES = 2 * 10**9


def write_workbook(rows: Iterable[Sequence[Cell]], path: Path, title: str) -> None:
    """The first row stays in view. Text is never a formula."""
    parts = _empty_workbook(title)
    before, after = _NO_ROWS.split(parts.pop(_SHEET).decode())
    # The rows wait in a file, since their extent comes before them.
    with (
        tempfile.TemporaryFile() as data,
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book,
    ):
        height = width = 1
        for height, cells in enumerate(rows, 1):
            data.write(_row(height, cells).encode())
            width = max(width, len(cells))
        # Without the extent, openpyxl and pandas parse the whole sheet twice.
        extent = f'<dimension ref="A1:{get_column_letter(width)}{height}"/>'
        before = before.replace("<sheetViews>", f"{extent}<sheetViews>")
        for name, content in parts.items():
            book.writestr(name, content)
        with book.open(_SHEET, "w", force_zip64=data.tell() > _PLAIN_ZIP_BYTES) as sheet:
            sheet.write(f"{before}<sheetData>".encode())
            data.seek(0)
            shutil.copyfileobj(data, sheet)
            sheet.write(f"</sheetData>{after}".encode())


def _empty_workbook(title: str) -> dict[str, bytes]:
    book = Workbook(write_only=True)
    book.create_sheet(title).freeze_panes = "A2"
    book.save(content := io.BytesIO())
    with ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _row(number: int, cells: Sequence[Cell]) -> str:
    filled = [
        _cell(f"{get_column_letter(column)}{number}", value)
        for column, value in enumerate(cells, 1)
        if value is not None and value != ""
    ]
    return f'<row r="{number}">{"".join(filled)}</row>'


def _cell(place: str, value: str | int | float) -> str:
    if isinstance(value, str):
        text = f'<t xml:space="preserve">{escape(value)}</t>'
        return f'<c r="{place}" t="inlineStr"><is>{text}</is></c>'
    kind = "b" if isinstance(value, bool) else "n"
    return f'<c r="{place}" t="{kind}"><v>{value:.16g}</v></c>'
