"""Scores kept row by row, so that subsets and resamples cost only a weighted sum.

Shapes: N rows, L labels, W weightings of the rows (a subset's mask, or a resample's counts).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scores = dict[str, float]
"""Keyed by metric name, such as `headline_rouge_l` and `accuracy`."""
Counts = dict[str, int]
"""For each metric, the number of rows that its score covers."""


class PooledMetric(NamedTuple):
    """A corpus-level metric such as F1."""

    of: Callable[[Floats], Floats]
    """From `weights_WN` to W values."""
    covered_N: Mask


@dataclass(frozen=True)
class RowScores:
    rows: int
    values: dict[str, Floats]
    """Each metric's value per row: NaN where the row has no reference for the metric's task."""
    pooled: dict[str, PooledMetric]

    @property
    def coverage(self) -> dict[str, Mask]:
        """The rows that count in each metric."""
        by_row = {name: ~np.isnan(values_N) for name, values_N in self.values.items()}
        return by_row | {name: metric.covered_N for name, metric in self.pooled.items()}

    def counts(self, chosen_N: Mask | bool = True) -> Counts:
        """With the same keys as `means`."""
        counts = {name: int((rows_N & chosen_N).sum()) for name, rows_N in self.coverage.items()}
        return {name: count for name, count in counts.items() if count}

    def means(self, chosen_N: Mask | None = None) -> Scores:
        """Each metric over the chosen rows, leaving out metrics that none of those rows has."""
        chosen_N = np.ones(self.rows, dtype=bool) if chosen_N is None else chosen_N
        scores = {
            name: fmean(known)
            for name, values_N in self.values.items()
            if (known := values_N[chosen_N & ~np.isnan(values_N)].tolist())
        }
        weights_WN = chosen_N[None].astype(float)
        pooled = {name: float(metric.of(weights_WN)[0]) for name, metric in self.pooled.items()}
        return scores | {name: value for name, value in pooled.items() if not np.isnan(value)}

    def weighted_means(self, weights_WN: Floats) -> dict[str, Floats]:
        """Each metric under each weighting: NaN where no row with weight has the metric."""
        means = {
            name: _ratio(weights_WN @ np.nan_to_num(values_N), weights_WN @ ~np.isnan(values_N))
            for name, values_N in self.values.items()
        }
        return means | {name: metric.of(weights_WN) for name, metric in self.pooled.items()}


class LabelIndicators:
    """Sparse 0/1 matrices of true and predicted labels. Rows with no true label are ignored."""

    def __init__(
        self, truths: Sequence[Collection[str]], guesses: Sequence[Collection[str]]
    ) -> None:
        guesses = [guess if truth else () for truth, guess in zip(truths, guesses, strict=True)]
        names = sorted({label for labels in (*truths, *guesses) for label in labels})
        column_of = {name: column for column, name in enumerate(names)}

        def matrix(sets: Sequence[Collection[str]]) -> csr_array:
            columns = [column_of[label] for labels in sets for label in labels]
            offsets = np.cumsum([0, *map(len, sets)])
            return csr_array((np.ones(len(columns)), columns, offsets), (len(sets), len(names)))

        self.covered_N = np.array(list(map(bool, truths)), dtype=bool)
        true_NL, guessed_NL = matrix(truths), matrix(guesses)
        self._matrices = true_NL, guessed_NL, true_NL * guessed_NL

    def micro_f1(self, weights_WN: Floats) -> Floats:
        true_W, guessed_W, right_W = ((weights_WN @ m_NL).sum(axis=1) for m_NL in self._matrices)
        return _ratio(2 * right_W, true_W + guessed_W)

    def macro_f1(self, weights_WN: Floats) -> Floats:
        """Averaged over the true labels of the rows that have weight."""
        true_WL, guessed_WL, right_WL = (weights_WN @ m_NL for m_NL in self._matrices)
        f1_WL = np.nan_to_num(_ratio(2 * right_WL, true_WL + guessed_WL))
        return _ratio(f1_WL.sum(axis=1), (true_WL > 0).sum(axis=1))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    ratios: Floats = np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
    return ratios
