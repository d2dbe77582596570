"""Reads a column of dates. The whole column decides whether 01/02/2024 is in January."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from jobmtl.errors import DataError

_YEAR_BEFORE_ERA = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988}
_ERA = re.compile(rf"\A({'|'.join(_YEAR_BEFORE_ERA)}) ?(\d\d?|元)(?=[年./-])")
_JAPANESE = re.compile(
    r"(\d{4}) ?年 ?(\d\d?) ?月 ?(?:(\d\d?) ?日)?\D*(?:(\d\d?)[時:](\d\d?)?\D*\d*\D*)?"
)
_WEEKDAY = re.compile(r"\([月火水木金土日]\)")
_SHORT_NUMBERS = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b(.*)")
_NUMBER = re.compile(r"(\d+)(?:\.\d+)?")
_EXCEL_DAY_0, _UNIX_DAY_0 = datetime(1899, 12, 30), datetime(1970, 1, 1)
# By a number's digits: Excel's serial days, and Unix time in seconds and milliseconds.
_COUNTS = {
    5: (_EXCEL_DAY_0, timedelta(days=1)),
    10: (_UNIX_DAY_0, timedelta(seconds=1)),
    13: (_UNIX_DAY_0, timedelta(milliseconds=1)),
}
_ORDERS = ("mdy", "dmy", "ymd")


def parse_dates(cells: Sequence[str | None]) -> list[datetime | None]:
    """None for a cell that isn't a date. Raises `DataError` if the column has two readings."""
    texts = {cell: _normalised(cell) for cell in dict.fromkeys(cells) if cell}
    short = {cell: m for cell, text in texts.items() if (m := _SHORT_NUMBERS.fullmatch(text))}
    readings = [{c: d for c, m in short.items() if (d := _in_order(m, order))} for order in _ORDERS]
    best = max(readings, key=len)
    for other in readings:
        if len(other) == len(best) and other != best:
            cell = next(cell for cell in best if best[cell] != other.get(cell))
            raise DataError(
                f"The date {cell} can be read in two ways. Export dates like 2024-01-31."
            )
    dates = {cell: _parsed(text) for cell, text in texts.items() if cell not in short} | best
    return [dates.get(cell or "") for cell in cells]


def _normalised(cell: str) -> str:
    text = _WEEKDAY.sub(" ", unicodedata.normalize("NFKC", cell[:100])).strip()
    return _ERA.sub(lambda m: str(_YEAR_BEFORE_ERA[m[1]] + int(m[2].replace("元", "1"))), text)


def _in_order(match: re.Match[str], order: str) -> datetime | None:
    parts = dict(zip(order, match.groups(), strict=False))
    if len(parts["y"]) == 1 or len(parts["d"]) == 4:
        return None
    with suppress(ValueError):
        day = datetime(int(f"20{parts['y']}"[-4:]), int(parts["m"]), int(parts["d"]))
        return _parsed(f"{day:%Y-%m-%d}{match[4]}")
    return None


def _parsed(text: str) -> datetime | None:
    with suppress(ValueError, ArithmeticError):
        if (number := _NUMBER.fullmatch(text)) and len(number[1]) in _COUNTS:
            origin, unit = _COUNTS[len(number[1])]
            return origin + float(text) * unit
        if japanese := _JAPANESE.fullmatch(text):
            year, month, day, hour, minute = (int(part or 0) for part in japanese.groups())
            hour = hour % 12 + 12 if "午後" in text else hour
            return datetime(year, month, day or 1, hour, minute)
        try:
            date = datetime.fromisoformat(text)
        except ValueError:
            # The default shows up a text that has no year, such as "Monday".
            date = parser.parse(text, default=datetime.min, ignoretz=True)
        if date.year > _UNIX_DAY_0.year:
            return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return None
