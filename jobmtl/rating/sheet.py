"""Writes the sheet that editors fill in: each posting's text, then a row for each headline.

No cells are merged, since spreadsheets can't sort those.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from jobmtl.data.output import excel_text, write_rows
from jobmtl.rating.key import Key
from jobmtl.rating.words import FAULTS, Words
from jobmtl.storage import StoragePath, atomic_write

SHEET_FORMATS = (".xlsx", ".csv")

_WIDTHS = dict(zip("ABCDEFGH", (14, 88, 11, 13, 11, 12, 13, 24), strict=True))
# In half-width characters, a little under what fits, since fonts differ.
_BODY_LINE, _HEADLINE_LINE = 86, 70
# Excel scrolls by whole rows and cuts one off at 409 points, so a body takes several.
_LINES_PER_ROW, _MAX_POINTS = 10, 409
_DARK, _PALE, _TO_FILL = (PatternFill("solid", fgColor=c) for c in ("1F3A5F", "EAF0F7", "FFF9E0"))
_THIN = Side("thin", color="C4CAD3")
_BOX = Border(left=_THIN, right=_THIN, top=_THIN, bottom=_THIN)
_NEW_POSTING = Border(top=Side("medium", color="1F3A5F"))
_LEFT = Alignment(vertical="center", wrap_text=True)
_CENTRE = Alignment(horizontal="center", vertical="center", wrap_text=True)


class _Line(NamedTuple):
    code: str
    text: str
    is_headline: bool = False
    starts_posting: bool = False


def write_sheet(key: Key, bodies: Sequence[str], words: Words, path: StoragePath) -> None:
    """`bodies` has one for each of the key's items."""
    lines = list(_lines(key, bodies))
    if path.name.lower().endswith(".csv"):
        _write_csv(lines, words, path)
    else:
        _write_workbook(lines, words, path)


def _write_workbook(lines: Sequence[_Line], words: Words, path: StoragePath) -> None:
    book = Workbook()
    book.remove(book.worksheets[0])
    _add_instructions(book.create_sheet(words.tabs[0]), words)
    _add_headlines(book.create_sheet(words.tabs[1]), lines, words)
    for tab in book.worksheets:
        tab.sheet_view.showGridLines = False
        tab.page_setup.orientation, tab.page_setup.fitToHeight = "landscape", 0
        tab.page_setup.fitToPage = True
    with atomic_write(path) as partial:
        book.save(partial)


def _lines(key: Key, bodies: Sequence[str]) -> Iterator[_Line]:
    for item, body in zip(key.items, bodies, strict=True):
        for number, part in enumerate(_parts(body) if item.headlines else ()):
            yield _Line(item.code, part, starts_posting=number == 0)
        for code, text in item.headlines.items():
            yield _Line(code, text, is_headline=True)


def _parts(body: str) -> Iterator[str]:
    """Runs of whole paragraphs that fit a row. Only a paragraph too long for one is cut."""
    part: list[str] = []
    height = 0
    for paragraph in body.splitlines():
        for piece in textwrap.wrap(paragraph, _BODY_LINE // 2 * _LINES_PER_ROW) or [""]:
            lines = _line_count(piece, _BODY_LINE)
            if part and height + lines > _LINES_PER_ROW:
                yield "\n".join(part)
                part, height = [], 0
            part.append(piece)
            height += lines
    yield "\n".join(part)


def _line_count(text: str, width: int) -> int:
    widths = (sum(1 + (east_asian_width(c) in "WFA") for c in line) for line in text.split("\n"))
    return sum(max(math.ceil(used / width), 1) for used in widths)


def _height(line: _Line, words: Words) -> float:
    """In points. Not every spreadsheet fits rows to their text on opening."""
    if line.is_headline:
        return min(10 + 20 * _line_count(line.text, _HEADLINE_LINE), _MAX_POINTS)
    return 4 + words.line_points * _line_count(line.text, _BODY_LINE)


def _write_csv(lines: Sequence[_Line], words: Words, path: StoragePath) -> None:
    """A CSV has no second tab, so the instructions come first, in rows without a code."""
    terms = [*words.verdicts.values(), *words.faults.values()]
    steps = [*words.steps, *(f"{term.label}: {term.meaning}" for term in terms)]
    blank = dict.fromkeys(words.header.values())
    code, text = words.columns["code"], words.columns["text"]
    shown = [*(_Line("", step) for step in steps), *lines]
    write_rows((blank | {code: line.code, text: line.text} for line in shown), path)


def _add_instructions(tab: Worksheet, words: Words) -> None:
    tab.column_dimensions["A"].width, tab.column_dimensions["B"].width = 16, 110
    sections: dict[str, list[tuple[str, str]]] = {
        words.tabs[0]: [(str(number), step) for number, step in enumerate(words.steps, 1)],
        words.columns["verdict"]: list(words.verdicts.values()),
        words.faults_title: list(words.faults.values()),
    }
    plain, bold, title = _fonts(words)
    row = 0
    for name, entries in sections.items():
        for number, (label, meaning) in enumerate([(name, ""), *entries]):
            row += 1
            tab.row_dimensions[row].height = 36 if number else 24
            for column, (text, font) in enumerate([(label, bold), (meaning, plain)], 1):
                cell = _put(tab, row, column, text, font if number else title)
                cell.alignment = _CENTRE if column == 1 else _LEFT
                cell.border = Border(bottom=_THIN)
                if not number:
                    cell.fill = _DARK


def _add_headlines(tab: Worksheet, lines: Sequence[_Line], words: Words) -> None:
    plain, bold, title = _fonts(words)
    small = Font(name=words.font, size=9, color="667085")
    for letter, width in _WIDTHS.items():
        tab.column_dimensions[letter].width = width
    for column, name in enumerate(words.header.values(), 1):
        cell = _put(tab, 1, column, name, title)
        cell.fill, cell.alignment = _DARK, _LEFT
    tab.row_dimensions[1].height = 26
    for row, line in enumerate(lines, 2):
        tab.row_dimensions[row].height = _height(line, words)
        cells = [
            _put(tab, row, 1, line.code, small),
            _put(tab, row, 2, line.text, bold if line.is_headline else plain),
            *(_put(tab, row, column, "", plain) for column in range(3, len(_WIDTHS) + 1)),
        ]
        for column, cell in enumerate(cells, 1):
            if line.is_headline:
                cell.fill, cell.border = _PALE if column <= 2 else _TO_FILL, _BOX
                cell.alignment = _CENTRE if 2 < column < len(cells) else _LEFT
            else:
                cell.alignment = Alignment(vertical="top", wrap_text=True)
                cell.border = _NEW_POSTING if line.starts_posting else Border()
    last = len(lines) + 1
    # Whole columns, since a drop-down stays where it is when the rows are sorted.
    _drop_down(tab, f"C2:C{last}", [term.label for term in words.verdicts.values()])
    _drop_down(tab, f"D2:{chr(ord('C') + len(FAULTS))}{last}", [words.tick])
    tab.print_title_rows = "1:1"
    tab.freeze_panes, tab.auto_filter.ref = "A2", f"A1:{max(_WIDTHS)}{last}"


def _fonts(words: Words) -> tuple[Font, Font, Font]:
    return (
        Font(name=words.font, size=10.5),
        Font(name=words.font, size=12, bold=True),
        Font(name=words.font, size=10, bold=True, color="FFFFFF"),
    )


def _put(tab: Worksheet, row: int, column: int, text: str, font: Font) -> Any:
    cell: Any = tab.cell(row, column)
    cell.font = font
    if text:
        cell.value = excel_text(text)
        # The prefix keeps =… as text even after an editor clicks into the cell.
        cell.data_type, cell.quotePrefix = "s", True
    return cell


def _drop_down(tab: Worksheet, cells: str, choices: Sequence[str]) -> None:
    rule = DataValidation(
        type="list",
        formula1=f'"{",".join(choices)}"',
        allow_blank=True,
        showErrorMessage=True,
        error=" / ".join(choices),
    )
    rule.add(cells)
    tab.add_data_validation(rule)
