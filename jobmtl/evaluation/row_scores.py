"""Scores kept row by row, so that subsets and resamples cost only a weighted sum.

Shapes: N rows, W weightings of them.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scores = dict[str, float]
"""Under names such as `headline_rouge_l` and `accuracy`."""


@dataclass(frozen=True)
class RowScores:
    rows: int
    values: dict[str, Floats]
    """NaN for a row without an answer to the metric's task."""
    pooled: dict[str, Callable[[Floats], Floats]]
    """The metrics that are no mean over rows, each a function of the weightings."""

    def means(self, chosen_N: Mask | None = None) -> Scores:
        """Without the metrics that none of the chosen rows has."""
        chosen_N = np.ones(self.rows, dtype=bool) if chosen_N is None else chosen_N
        scores = {
            name: fmean(known)
            for name, values_N in self.values.items()
            if (known := values_N[chosen_N & ~np.isnan(values_N)].tolist())
        }
        pooled = {
            name: float(f(chosen_N[None].astype(float))[0]) for name, f in self.pooled.items()
        }
        return scores | {name: value for name, value in pooled.items() if not np.isnan(value)}

    def weighted_means(self, weights_WN: Floats) -> dict[str, Floats]:
        """NaN where a weighting leaves out every row that has the metric."""
        means = {
            name: ratio(weights_WN @ np.nan_to_num(values_N), weights_WN @ ~np.isnan(values_N))
            for name, values_N in self.values.items()
        }
        return means | {name: metric(weights_WN) for name, metric in self.pooled.items()}


def ratio(parts: Floats, wholes: Floats) -> Floats:
    ratios: Floats = np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
    return ratios


class LabelMarks:
    def __init__(self, rows: Sequence[tuple[Collection[str], Collection[str]]]) -> None:
        """Each row's true labels and its predicted ones. A row with no true one doesn't count."""
        truths = [truth for truth, _ in rows]
        guesses = [guess if truth else () for truth, guess in rows]
        names = sorted({label for labels in (*truths, *guesses) for label in labels})
        number = {name: column for column, name in enumerate(names)}

        def marks(sets: Sequence[Collection[str]]) -> csr_array:
            columns = [number[label] for labels in sets for label in labels]
            offsets = np.cumsum([0, *map(len, sets)])
            return csr_array((np.ones(len(columns)), columns, offsets), (len(sets), len(names)))

        true_NL, guessed_NL = marks(truths), marks(guesses)
        self._marks = true_NL, guessed_NL, true_NL * guessed_NL

    def micro_f1(self, weights_WN: Floats) -> Floats:
        true_W, guessed_W, right_W = ((weights_WN @ marks).sum(axis=1) for marks in self._marks)
        return ratio(2 * right_W, true_W + guessed_W)

    def macro_f1(self, weights_WN: Floats) -> Floats:
        """Over the labels that the weighted rows have."""
        true_WL, guessed_WL, right_WL = (weights_WN @ marks for marks in self._marks)
        f1_WL = np.nan_to_num(ratio(2 * right_WL, true_WL + guessed_WL))
        return ratio(f1_WL.sum(axis=1), (true_WL > 0).sum(axis=1))
