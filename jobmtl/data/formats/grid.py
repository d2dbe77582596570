"""Finds the header row of a CSV file or Excel sheet, and reads the rows below it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from jobmtl.data.column_names import header_score
from jobmtl.data.formats import NumberedRows
from jobmtl.text.cleaning import visible_text

Record = tuple[int, Sequence[Any]]

_ROWS_TRIED = 30


@dataclass(frozen=True)
class Header:
    number: int
    cells: Sequence[Any]
    score: int
    skipped: list[int]
    """The numbers of the non-empty rows above the header."""

    @classmethod
    def among(cls, records: Iterable[Record], wanted: Collection[str]) -> "Header":
        """The row with the most known column names, else the first too wide to be a title."""
        top = list(islice(_non_empty(records), _ROWS_TRIED)) or [(0, [])]
        scores = [header_score(map(_name, cells), wanted) for _, cells in top]
        widths = [sum(map(_is_filled, cells)) for _, cells in top]
        wide = next(n for n, width in enumerate(widths) if width >= (max(widths) + 1) // 2)
        index = scores.index(max(scores)) if any(scores) else wide
        return cls(*top[index], scores[index], [number for number, _ in top[:index]])

    @property
    def notes(self) -> list[str]:
        rows = ", ".join(map(str, self.skipped))
        return [f"Skipped row {rows}, above the header in row {self.number}."] if rows else []

    def rows(self, records: Iterable[Record], too_many: str | None) -> NumberedRows:
        """`too_many` is the error for a row wider than the header. `None` allows such rows."""
        names, header = self._names(), [*map(_name, self.cells)]
        for number, cells in _non_empty(records):
            if number <= self.number:
                continue
            if too_many and any(map(_is_filled, cells[len(names) :])):
                yield number, too_many
            elif cells[:1] == self.cells[:1] and [*map(_name, cells)] == header:
                yield number, "It repeats the header."
            else:
                row = {
                    name or f"(column {column})": cell
                    for column, (name, cell) in enumerate(zip_longest(names, cells), 1)
                    if name or _is_filled(cell)
                }
                yield number, row

    def _names(self) -> list[str]:
        seen, names = Counter[str](), []
        for name in map(_name, self.cells):
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names


def _non_empty(records: Iterable[Record]) -> Iterator[Record]:
    return ((number, cells) for number, cells in records if any(map(_is_filled, cells)))


def _is_filled(cell: Any) -> bool:
    return cell is not None and not (isinstance(cell, str) and (not cell or cell.isspace()))


def _name(cell: Any) -> str:
    return "" if cell is None else " ".join(visible_text(str(cell)[:200], markdown=False).split())
