"""Postings as ids, in flat arrays that workers share through Ray's object store without a copy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from jobmtl.model.batch import NO_LABEL, Batch, Subwords
from jobmtl.schema import TEXT_TASKS, Head
from jobmtl.text.subwords import Split
from jobmtl.text.vocabulary import PAD

Rows = NDArray[np.int64]

# Bodies are padded to a multiple of this, since oneDNN builds and keeps a kernel for every shape.
WORD_STEP, SUBWORD_STEP = 20, 8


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

    def rows(self) -> list[list[int]]:
        return [self.values[start:end].tolist() for start, end in pairwise(self.offsets)]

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
    targets: dict[Head, Ragged]
    """Word ids, label numbers or tags. A row that lacks the task is empty."""
    subwords: tuple[Ragged, ...] = ()
    """With a pretrained model, each field of `Split`."""

    def __len__(self) -> int:
        return len(self.words)

    @property
    def tokens(self) -> Ragged:
        """What the encoder reads."""
        return self.subwords[0] if self.subwords else self.words

    @property
    def token_step(self) -> int:
        return SUBWORD_STEP if self.subwords else WORD_STEP

    def batch(self, rows: Rows) -> Batch:
        def padded(ragged: Ragged, fill: int, step: int) -> torch.Tensor:
            return torch.from_numpy(ragged.padded(rows, fill, step))

        subwords = None
        if self.subwords:
            spans = (padded(edges, 0, WORD_STEP) for edges in self.subwords[1:])
            subwords = Subwords(padded(self.tokens, NO_LABEL, SUBWORD_STEP), *spans)
        targets = {
            head: padded(
                ids,
                PAD if head in TEXT_TASKS else NO_LABEL,
                self.token_step if head == "tags" else 1,
            )
            for head, ids in self.targets.items()
        }
        return Batch(
            padded(self.words, PAD, WORD_STEP), padded(self.cues, 0, WORD_STEP), targets, subwords
        )


def ragged_subwords(splits: Sequence[Split | None]) -> tuple[Ragged, ...]:
    return tuple(map(Ragged.of, zip(*filter(None, splits), strict=True)))
