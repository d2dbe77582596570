"""Postings as ids, in flat arrays that workers share through Ray's object store without a copy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jobmtl.schema import Task
from jobmtl.text.words import Words

Rows = NDArray[np.int64]

_CASES = 3
_REPEAT_LEVELS = 5
CUE_COUNT = _CASES * _REPEAT_LEVELS


@dataclass(frozen=True)
class Ragged:
    """Rows of different lengths, end to end."""

    values: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "Ragged":
        arrays = [np.asarray(row, dtype=np.int32) for row in rows]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lengths(self, rows: Rows) -> NDArray[np.int64]:
        return self.offsets[rows + 1] - self.offsets[rows]

    def padded(self, rows: Rows, fill: int) -> NDArray[np.int64]:
        """At least one column wide, even when every row is empty."""
        lengths = self.lengths(rows)
        columns = np.arange(max(lengths.max(), 1))
        inside = columns < lengths[:, None]
        matrix = np.full(inside.shape, fill, dtype=np.int64)
        matrix[inside] = self.values[(self.offsets[rows, None] + columns)[inside]]
        return matrix


@dataclass(frozen=True)
class Examples:
    words: Ragged
    cues: Ragged
    targets: dict[Task, Ragged]
    """Word ids, or label numbers for the category. A row that lacks the task is empty."""

    def __len__(self) -> int:
        return len(self.words)


def word_cues(body: Words) -> list[int]:
    """For each word, what its id hides: its letter case and how often the posting repeats it."""
    counts = Counter(body.keys)
    level = {key: min((n - 1).bit_length(), _REPEAT_LEVELS - 1) for key, n in counts.items()}
    return [
        level[key] * _CASES + (2 if piece.isupper() else piece[0].isupper())
        for key, piece in zip(body.keys, body.pieces, strict=True)
    ]
