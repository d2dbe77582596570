"""The network's inputs: the words selected from a body, and a dataset of ids to make batches of."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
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

_MAX_SELECTION_TRIES = 4
_REPEAT_BIN_EDGES = np.array([1, 2, 4, 8])
_SALIENCE_BIN_EDGES = np.array([0.005, 0.015, 0.04, 0.1, 0.2, 0.4, 0.7])

Rows = NDArray[np.int64]

# Bodies are padded to a multiple of this, since oneDNN builds and keeps a kernel for every shape.
WORD_STEP, SUBWORD_STEP = 20, 8


@dataclass(frozen=True)
class EncoderInput:
    """The selected words' positions in the whole body, salience, and cues (see `CUE_LEVELS`)."""

    positions: NDArray[np.int32]
    salience: Floats
    cues: NDArray[np.int16]
    subwords: SubwordSplit | None

    @classmethod
    def of(
        cls,
        body: HashedTokens,
        salience: Salience | None,
        limit: int,
        split: Callable[[list[int]], SubwordSplit] | None = None,
        lead: int = 0,
        phrase_words: int = 0,
    ) -> "EncoderInput":
        """Select the most salient passages, up to `limit` words, or else the body's first words.

        `split` is a pretrained model's subword tokenizer. The first `lead` words are always kept,
        and the content words among the first `phrase_words` get a salience of 1.
        """
        scores = np.zeros(len(body), np.float32) if salience is None else salience(body)
        if salience is not None:
            scores[:phrase_words] = body.shapes[:phrase_words] > Shape.FUNCTION_WORD
        # If the subwords overflow, select fewer words: truncating would lose the last passages.
        for _ in range(_MAX_SELECTION_TRIES):
            positions = np.arange(min(len(body), limit))
            if salience is not None:
                positions = select_words(body, scores, limit)
                positions = np.concatenate([np.arange(lead), positions[positions >= lead]])
            subwords = split(positions.tolist()) if split else None
            fitting = len(subwords.starts) if subwords else len(positions)
            if fitting == len(positions) or salience is None:
                break
            limit = max(min(fitting - lead, limit - len(positions) + fitting), 1)
        positions = positions[:fitting]
        features = (
            body.shapes[positions],
            _REPEAT_BIN_EDGES.searchsorted(body.repeats[positions]),
            _SALIENCE_BIN_EDGES.searchsorted(scores[positions]),
            np.diff(positions, prepend=-1) > 1,
        )
        cues = np.asarray(np.ravel_multi_index(features, CUE_LEVELS), dtype=np.int16)
        return cls(positions.astype(np.int32), scores[positions], cues, subwords)


@dataclass(frozen=True)
class Ragged:
    """Rows of different lengths, concatenated."""

    values: NDArray[np.signedinteger]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[ArrayLike]) -> "Ragged":
        builder = RaggedBuilder()
        for row in rows:
            builder.append(row)
        return builder.build()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[np.signedinteger]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def rows(self) -> list[list[int]]:
        return [self.values[start:end].tolist() for start, end in pairwise(self.offsets)]

    def lengths(self, rows: Rows) -> NDArray[np.int64]:
        return self.offsets[rows + 1] - self.offsets[rows]

    def padded(self, rows: Rows, fill: int, step: int = 1) -> NDArray[np.int64]:
        """The rows as a matrix whose width is a multiple of `step`, and never zero."""
        lengths = self.lengths(rows)
        columns = np.arange(math.ceil(max(lengths.max(), 1) / step) * step)
        inside = columns < lengths[:, None]
        matrix = np.full(inside.shape, fill, dtype=np.int64)
        matrix[inside] = self.values[(self.offsets[rows, None] + columns)[inside]]
        return matrix


class RaggedBuilder:
    """Grows one buffer, since joining a list of rows at the end would hold them all twice."""

    def __init__(self, largest: int = 2**31 - 1) -> None:
        """No value may be above `largest`. A small one halves the memory."""
        self._type = np.dtype(np.int16 if largest < 2**15 else np.int32)
        self._values, self._offsets = bytearray(), array("q", [0])

    def append(self, row: ArrayLike) -> None:
        self._values += np.asarray(row, dtype=self._type).tobytes()
        self._offsets.append(len(self._values) // self._type.itemsize)

    def build(self) -> Ragged:
        return Ragged(np.frombuffer(self._values, self._type), np.array(self._offsets))


@dataclass(frozen=True)
class Examples:
    words: Ragged
    cues: Ragged
    targets: dict[Head, Ragged]
    """Word ids, label numbers or tags. A row that lacks the task is empty."""
    subwords: tuple[Ragged, ...] = ()
    """With a pretrained model, the ids, starts and ends of `SubwordSplit`."""
    weights: dict[Head, NDArray[np.float32]] = field(default_factory=dict)
    """Each row's weight in a task's loss, for the tasks whose rows don't all count alike."""

    def __len__(self) -> int:
        return len(self.words)

    @property
    def tokens(self) -> Ragged:
        """The encoder's token ids: subwords with a pretrained model, or else words."""
        return self.subwords[0] if self.subwords else self.words

    @property
    def token_step(self) -> int:
        return SUBWORD_STEP if self.subwords else WORD_STEP

    def batch(self, rows: Rows) -> Batch:
        def padded(ragged: Ragged, fill: int, step: int) -> torch.Tensor:
            return torch.from_numpy(ragged.padded(rows, fill, step))

        subwords = None
        if self.subwords:
            ids, starts, ends = self.subwords
            starts_BS, ends_BS = padded(starts, 0, WORD_STEP), padded(ends, 0, WORD_STEP)
            subwords = Subwords(padded(ids, NO_LABEL, SUBWORD_STEP), starts_BS, ends_BS)
        targets = {}
        for head, target in self.targets.items():
            fill = PAD if head in TEXT_TASKS else NO_LABEL
            targets[head] = padded(target, fill, self.token_step if head == "tags" else 1)
        words_BS, cues_BS = padded(self.words, PAD, WORD_STEP), padded(self.cues, 0, WORD_STEP)
        return Batch(words_BS, cues_BS, targets, subwords)


def ragged_subwords(splits: Sequence[SubwordSplit | None]) -> tuple[Ragged, ...]:
    """One `Ragged` for each field of `SubwordSplit`, or none without a pretrained model."""
    return tuple(Ragged.of(values) for values in zip(*filter(None, splits), strict=True))
