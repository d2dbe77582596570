"""Rows of cells, as CSV and Excel have them: which is the header, and what lies under it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from jobmtl.data.column_names import header_score
from jobmtl.data.formats import NumberedRows
from jobmtl.text.cleaning import clean

Record = tuple[int, Sequence[Any]]

_ROWS_TRIED = 30


@dataclass(frozen=True)
class Header:
    number: int
    cells: Sequence[Any]
    score: int
    skipped: list[int]
    """The rows above it that aren't empty."""

    @classmethod
    def among(cls, records: Iterable[Record], wanted: Collection[str]) -> "Header":
        """The row with the most known names, or else the first that is no narrow title."""
        first = list(islice(filled(records), _ROWS_TRIED)) or [(0, [])]
        scores = [header_score(map(_name, cells), wanted) for _, cells in first]
        widths = [sum(map(_is_filled, cells)) for _, cells in first]
        wide = next(at for at, width in enumerate(widths) if width >= (max(widths) + 1) // 2)
        at = scores.index(max(scores)) if any(scores) else wide
        return cls(*first[at], scores[at], [number for number, _ in first[:at]])

    @property
    def notes(self) -> list[str]:
        rows = ", ".join(map(str, self.skipped))
        return [f"Skipped row {rows}, above the header in row {self.number}."] * bool(rows)

    def rows(self, records: Iterable[Record], too_many: str | None) -> NumberedRows:
        """`too_many` is what to say of a row with more cells than the header, if that is wrong."""
        names, header = self._names(), [*map(_name, self.cells)]
        for number, cells in filled(records):
            if number <= self.number:
                continue
            if too_many and any(map(_is_filled, cells[len(names) :])):
                yield number, too_many
            elif cells[:1] == self.cells[:1] and [*map(_name, cells)] == header:
                yield number, "It repeats the header."
            else:
                row = {
                    names[at] if at < len(names) and names[at] else f"(column {at + 1})": cell
                    for at, cell in enumerate(cells)
                    if (at < len(names) and names[at]) or _is_filled(cell)
                }
                yield number, row | {name: None for name in names[len(cells) :] if name}

    def _names(self) -> list[str]:
        seen, names = Counter[str](), []
        for name in map(_name, self.cells):
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names


def filled(records: Iterable[Record]) -> Iterator[Record]:
    return ((number, cells) for number, cells in records if any(map(_is_filled, cells)))


def _is_filled(cell: Any) -> bool:
    return cell is not None and not (isinstance(cell, str) and (not cell or cell.isspace()))


def _name(cell: Any) -> str:
    return "" if cell is None else " ".join(clean(str(cell)[:200]).split())
