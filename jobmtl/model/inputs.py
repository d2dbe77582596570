"""What the network is given: the words chosen from a body, and many postings as arrays of ids."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from jobmtl.model.batch import CUE_LEVELS, NO_LABEL, Batch, Subwords
from jobmtl.schema import TEXT_TASKS, Head
from jobmtl.signals.salience import Floats, Salience, select_words
from jobmtl.text.hashing import HashedTokens, Shape
from jobmtl.text.subwords import SubwordSplit
from jobmtl.text.vocabulary import PAD

_MOST_SELECTIONS = 4
_MORE_REPEATS_THAN = np.array([1, 2, 4, 8])
_MORE_SALIENT_THAN = np.array([0.005, 0.015, 0.04, 0.1, 0.2, 0.4, 0.7])

Rows = NDArray[np.int64]

# Bodies are padded to a multiple of this, since oneDNN builds and keeps a kernel for every shape.
WORD_STEP, SUBWORD_STEP = 20, 8


@dataclass(frozen=True)
class EncoderInput:
    positions: NDArray[np.int32]
    """Of the words that are read, in the whole body."""
    salience: Floats
    cues: NDArray[np.int16]
    """For each of those words, what its id hides."""
    subwords: SubwordSplit | None

    @classmethod
    def of(
        cls,
        body: HashedTokens,
        salience: Salience | None,
        limit: int,
        split: Callable[[list[int]], SubwordSplit] | None = None,
        lead: int = 0,
        stressed: int = 0,
    ) -> "EncoderInput":
        """With no salience, the body is read from its start. `split` is a pretrained model's.

        The first `lead` words are always read, and the first `stressed` count as certain.
        """
        likely = np.zeros(len(body), np.float32) if salience is None else salience(body)
        if salience is not None:
            likely[:stressed] = body.shapes[:stressed] > Shape.GLUE
        # Cutting subwords off the end would lose the last passages, so fewer are chosen instead.
        for _ in range(_MOST_SELECTIONS):
            positions = np.arange(min(len(body), limit))
            if salience is not None:
                positions = select_words(body, likely, limit)
                positions = np.concatenate([np.arange(lead), positions[positions >= lead]])
            subwords = split(positions.tolist()) if split else None
            fitting = len(subwords.starts) if subwords else len(positions)
            if fitting == len(positions) or salience is None:
                break
            limit = max(min(fitting - lead, limit - len(positions) + fitting), 1)
        positions = positions[:fitting]
        parts = (
            body.shapes[positions],
            _MORE_REPEATS_THAN.searchsorted(body.repeats[positions]),
            _MORE_SALIENT_THAN.searchsorted(likely[positions]),
            np.diff(positions, prepend=-1) > 1,
        )
        cues = np.asarray(np.ravel_multi_index(parts, CUE_LEVELS), dtype=np.int16)
        return cls(positions.astype(np.int32), likely[positions], cues, subwords)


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
    """With a pretrained model, each field of `SubwordSplit`."""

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


def ragged_subwords(splits: Sequence[SubwordSplit | None]) -> tuple[Ragged, ...]:
    return tuple(map(Ragged.of, zip(*filter(None, splits), strict=True)))
