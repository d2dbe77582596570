"""What the encoder is given of a body, alike in training and in prediction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jobmtl.model.batch import CUE_LEVELS
from jobmtl.signals.passages import select_words
from jobmtl.signals.salience import Floats, Salience
from jobmtl.text.shapes import Shape, Shaped
from jobmtl.text.subwords import Split

_MOST_SELECTIONS = 4
_MORE_REPEATS_THAN = np.array([1, 2, 4, 8])
_MORE_SALIENT_THAN = np.array([0.005, 0.015, 0.04, 0.1, 0.2, 0.4, 0.7])


@dataclass(frozen=True)
class Reading:
    positions: NDArray[np.int32]
    """Of the words that are read, in the whole body."""
    salience: Floats
    cues: NDArray[np.int16]
    """For each of those words, what its id hides."""
    subwords: Split | None

    @classmethod
    def of(
        cls,
        body: Shaped,
        salience: Salience | None,
        limit: int,
        split: Callable[[list[int]], Split] | None = None,
        lead: int = 0,
        stressed: int = 0,
    ) -> "Reading":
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
