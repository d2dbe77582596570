"""Scores kept row by row, so that subsets and resamples cost only a weighted sum.

Shapes: N rows, W weightings of them, L labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
    values: dict[str, Floats]
    """NaN for a row without an answer to the metric's task."""
    labels: Sequence[tuple[str | None, str | None]]
    """Each row's true and predicted category. Macro-F1 is no mean over rows."""

    def means(self, chosen_N: Mask | None = None) -> Scores:
        """Without the metrics that none of the chosen rows has."""
        chosen_N = np.ones(len(self.labels), dtype=bool) if chosen_N is None else chosen_N
        scores = {}
        for name, values_N in self.values.items():
            if known := values_N[chosen_N & ~np.isnan(values_N)].tolist():
                scores[name] = fmean(known)
                if name == "accuracy":
                    scores["macro_f1"] = float(self._macro_f1(chosen_N[None].astype(float))[0])
        return scores

    def weighted_means(self, weights_WN: Floats) -> dict[str, Floats]:
        """NaN where a weighting leaves out every row that has the metric."""
        means = {
            name: _ratio(weights_WN @ np.nan_to_num(values_N), weights_WN @ ~np.isnan(values_N))
            for name, values_N in self.values.items()
        }
        return means | ({"macro_f1": self._macro_f1(weights_WN)} if "accuracy" in means else {})

    def _macro_f1(self, weights_WN: Floats) -> Floats:
        """Over the labels that the weighted rows have."""
        true_WL, guessed_WL, right_WL = (weights_WN @ marks_NL for marks_NL in self._label_marks)
        f1_WL = np.nan_to_num(_ratio(2 * right_WL, true_WL + guessed_WL))
        return _ratio(f1_WL.sum(axis=1), (true_WL > 0).sum(axis=1))

    @cached_property
    def _label_marks(self) -> tuple[csr_array, csr_array, csr_array]:
        """Each row's true label, its predicted one, and the one that is both."""
        names = sorted({truth for truth, _ in self.labels if truth})
        number: dict[str | None, int] = {name: column for column, name in enumerate(names)}

        def marks(labels: list[str | None]) -> csr_array:
            rows = [row for row, label in enumerate(labels) if label in number]
            places = (rows, [number[labels[row]] for row in rows])
            return csr_array((np.ones(len(rows)), places), shape=(len(labels), len(names)))

        true_NL = marks([truth for truth, _ in self.labels])
        guessed_NL = marks([guess if truth else None for truth, guess in self.labels])
        return true_NL, guessed_NL, true_NL * guessed_NL


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    ratios: Floats = np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
    return ratios
