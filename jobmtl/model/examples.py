"""Postings as ids, in flat arrays that workers share through Ray's object store without a copy."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from jobmtl.model.batch import NO_LABEL, Batch
from jobmtl.schema import Task
from jobmtl.text.vocabulary import PAD

Rows = NDArray[np.int64]

# Bodies are padded to a multiple of this, since oneDNN builds and keeps a kernel for every shape.
WIDTH_STEP = 20


@dataclass(frozen=True)
class Ragged:
    """Rows of different lengths, end to end."""

    values: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[ArrayLike]) -> "Ragged":
        arrays = [np.asarray(row, dtype=np.int32) for row in rows]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lengths(self, rows: Rows) -> NDArray[np.int64]:
        return self.offsets[rows + 1] - self.offsets[rows]

    def padded(self, rows: Rows, fill: int, step: int = 1) -> NDArray[np.int64]:
        """At least one column wide, even when every row is empty."""
        lengths = self.lengths(rows)
        columns = np.arange(-(-max(lengths.max(), 1) // step) * step)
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

    def batch(self, rows: Rows) -> Batch:
        return Batch(
            words_BS=torch.from_numpy(self.words.padded(rows, PAD, WIDTH_STEP)),
            cues_BS=torch.from_numpy(self.cues.padded(rows, 0, WIDTH_STEP)),
            targets={
                task: torch.from_numpy(ids.padded(rows, NO_LABEL if task == "category" else PAD))
                for task, ids in self.targets.items()
            },
        )
