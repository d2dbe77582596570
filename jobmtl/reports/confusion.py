"""A confusion matrix cut down to what fits on a page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

Confusion = Mapping[str, Mapping[str, int]]

_MAX_LABELS = 16
_MISTAKES_SHOWN = 10


@dataclass(frozen=True)
class CategoryScore:
    label: str
    rows: int
    recall: float
    precision: float | None
    """None for a category that was never predicted."""


@dataclass(frozen=True)
class Matrix:
    labels: list[str]
    """The largest categories first."""
    counts: list[list[int]]
    """True by predicted. If labels were left out, a last row and column hold them all."""
    left_out: int
    mistakes: list[tuple[tuple[str, str], int]]
    """The commonest, among all categories."""
    categories: list[CategoryScore]

    @classmethod
    def of(cls, confusion: Confusion) -> "Matrix":
        cells = Counter({(t, g): n for t, guesses in confusion.items() for g, n in guesses.items()})
        true, guessed = Counter[str](), Counter[str]()
        for (truth, guess), count in cells.items():
            true[truth] += count
            guessed[guess] += count
        every = sorted({*true, *guessed}, key=lambda label: (-true[label], label))
        labels = every[:_MAX_LABELS]
        place = {label: min(number, _MAX_LABELS) for number, label in enumerate(every)}
        size = min(len(every), _MAX_LABELS + 1)
        counts = [[0] * size for _ in range(size)]
        for (truth, guess), count in cells.items():
            counts[place[truth]][place[guess]] += count
        mistakes = [(pair, count) for pair, count in cells.most_common() if pair[0] != pair[1]]
        categories = [
            CategoryScore(
                label,
                rows=true[label],
                recall=cells[label, label] / true[label],
                precision=cells[label, label] / guessed[label] if guessed[label] else None,
            )
            for label in every
            if true[label]
        ]
        return cls(labels, counts, len(every) - len(labels), mistakes[:_MISTAKES_SHOWN], categories)
