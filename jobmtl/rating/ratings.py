"""Reads one editor's copy of a sheet. Rows are known by their codes, never by their places."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from jobmtl.data.tables import read_table
from jobmtl.errors import DataError
from jobmtl.rating.key import CODE, Key
from jobmtl.rating.words import FAULTS, VERDICTS, Fault, Verdict, words_by_language
from jobmtl.storage import StoragePath

# Not ×, which means yes to some editors and no to others.
_TICKS = {"x", "○", "◯", "〇", "●", "✓", "✔", "1", "1.0", "y", "yes", "true", "はい"}
_NO_TICKS = {"", "-", "0", "0.0", "n", "no", "false", "いいえ"}


class Rating(NamedTuple):
    verdict: Verdict
    faults: frozenset[Fault]


class SheetRow(NamedTuple):
    number: int
    code: str
    text: str
    rating: Rating | None


@dataclass(frozen=True)
class FilledSheet:
    path: StoragePath
    rows: list[SheetRow]
    """The headlines' rows, of which there is at least one."""

    @property
    def tag(self) -> str:
        return self.rows[0].code.partition("-")[0]

    def ratings(self, key: Key) -> dict[str, Rating]:
        """By code. Raises `DataError` where a rating might go to the wrong headline."""
        texts = {code: _letters(text) for code, text in key.headlines.items()}
        known, ratings = set(texts.values()) - {""}, dict[str, Rating]()
        for number, code, text, rating in self.rows:
            where = f"Row {number} of {self.path}"
            if code not in texts:
                raise DataError(
                    f"{where} has the code {code}, which the key for {key.tag}-… lacks. "
                    "Tally copies of one sheet at a time, with that sheet's key."
                )
            if _letters(text) != texts[code] and _letters(text) in known:
                raise DataError(
                    f"{where} has the code of one headline and the text of another. "
                    "Undo that change, and sort only whole rows."
                )
            if rating and ratings.setdefault(code, rating) != rating:
                raise DataError(f"{where} rates {code} again, differently. Delete one of the rows.")
        return ratings

    def warnings(self, key: Key) -> Iterator[str]:
        texts = key.headlines
        if absent := len(texts.keys() - {row.code for row in self.rows}):
            yield f"{self.path} has no row for {absent:,} of the headlines, which are unrated."
        rated = [(row, row.rating) for row in self.rows if row.rating]
        if changed := [r.number for r, _ in rated if _letters(r.text) != _letters(texts[r.code])]:
            yield (
                f"In {self.path}, {_rows(changed)} a reworded headline. "
                "The verdict counts for the original."
            )
        if odd := [
            row.number for row, r in rated if r.verdict == "publish" and r.faults - {"bland"}
        ]:
            yield (
                f"In {self.path}, {_rows(odd)} a fault that should rule out publishing. "
                "The verdict counts as given."
            )


def read_sheet(path: StoragePath) -> FilledSheet:
    titles = [title for words in words_by_language().values() for title in words.header.items()]
    table = read_table(path, [title for _, title in titles])
    present = {_folded(name): name for name in table.columns}
    columns = {role: present[_folded(title)] for role, title in titles if _folded(title) in present}
    if lacking := [role for role in ("code", "text", "verdict", *FAULTS) if role not in columns]:
        names = " or ".join(title for role, title in titles if role == lacking[0])
        raise DataError(
            f"{path} has no column {names}. Give a sheet from `jobmtl rating sheet`, "
            "with its header row at the top."
        )
    rows = []
    for number, row in table.source.rows():
        where = f"Row {number} of {path}"
        if isinstance(row, str):
            raise DataError(f"{where} can't be read. {row}")
        cells = {role: row.get(name) for role, name in columns.items()}
        code, rating = CODE.fullmatch(_folded(cells["code"]).upper()), _rating(cells, where)
        if code and code["headline"]:
            rows.append(SheetRow(number, code[0], str(cells["text"] or ""), rating))
        elif rating:
            raise DataError(
                f"{where} has a verdict, but no headline's code. "
                "Move the verdict to its headline's row, or restore the code."
            )
    if not rows:
        raise DataError(f"{path} has no headline's code. Restore the column {columns['code']}.")
    return FilledSheet(path, rows)


def _rating(cells: dict[str, Any], where: str) -> Rating | None:
    if not (typed := _folded(cells["verdict"])):
        return None
    languages = words_by_language().values()
    verdicts = {words.verdicts[v].label: v for words in languages for v in VERDICTS}
    if typed not in verdicts:
        raise DataError(f"{where} has the verdict {typed[:40]!r}. Use {', '.join(verdicts)}.")
    marks = {fault: _folded(cells[fault]) for fault in FAULTS}
    for fault, mark in marks.items():
        if mark not in _TICKS | _NO_TICKS:
            raise DataError(
                f"{where} has {mark[:40]!r} for the fault {fault}. Put x or ○, or leave it empty."
            )
    return Rating(verdicts[typed], frozenset(f for f in FAULTS if marks[f] in _TICKS))


def _folded(cell: Any) -> str:
    return "" if cell is None else unicodedata.normalize("NFKC", str(cell)).strip().lower()


def _letters(text: str) -> str:
    """Saving as CSV can add a quote mark or lose a symbol, which doesn't make another headline."""
    return "".join(filter(str.isalnum, _folded(text)))


def _rows(numbers: list[int]) -> str:
    return f"row {numbers[0]} " + (f"and {len(numbers) - 1:,} more have" if numbers[1:] else "has")
