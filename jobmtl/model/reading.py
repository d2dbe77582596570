"""What the encoder is given of a body, alike in training and in prediction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jobmtl.model.batch import CUE_LEVELS
from jobmtl.signals.passages import select_words
from jobmtl.signals.salience import Floats, Salience
from jobmtl.text.shapes import Shape, Shaped

_MORE_REPEATS_THAN = np.array([1, 2, 4, 8])
_MORE_SALIENT_THAN = np.array([0.005, 0.015, 0.04, 0.1, 0.2, 0.4, 0.7])


@dataclass(frozen=True)
class Reading:
    positions: NDArray[np.int32]
    """Of the words that are read, in the whole body."""
    salience: Floats
    cues: NDArray[np.int16]
    """For each of those words, what its id hides."""

    @classmethod
    def of(
        cls, body: Shaped, salience: Salience | None, limit: int, lead: int = 0, stressed: int = 0
    ) -> "Reading":
        """With no salience, the body is read from its start.

        The first `lead` words are always read, and the first `stressed` count as certain.
        """
        if salience is None:
            likely, positions = np.zeros(len(body), np.float32), np.arange(min(len(body), limit))
        else:
            likely = salience(body)
            likely[:stressed] = body.shapes[:stressed] > Shape.GLUE
            positions = select_words(body, likely, limit)
            positions = np.concatenate([np.arange(lead), positions[positions >= lead]])
        parts = (
            body.shapes[positions],
            _MORE_REPEATS_THAN.searchsorted(body.repeats[positions]),
            _MORE_SALIENT_THAN.searchsorted(likely[positions]),
            np.diff(positions, prepend=-1) > 1,
        )
        cues = np.asarray(np.ravel_multi_index(parts, CUE_LEVELS), dtype=np.int16)
        return cls(positions.astype(np.int32), likely[positions], cues)
