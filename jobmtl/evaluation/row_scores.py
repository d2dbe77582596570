"""Scores kept row by row, so that subsets and resamples cost only a weighted sum.

Shapes: N rows, W weightings of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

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
