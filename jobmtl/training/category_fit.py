"""Weights for the evidence on categories, and thresholds where a posting may have several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from jobmtl.inference.calibration import Calibration
from jobmtl.inference.evidence import CATEGORY_EVIDENCE, Floats
from jobmtl.schema import Posting
from jobmtl.signals.titles import log_softmax
from jobmtl.text.lexicon import Lexicon

_PULL = 0.5
_CUTS = np.linspace(0.05, 0.95, 37)
# A category with this many validation rows gets a threshold halfway from the shared one to its own.
_ROWS_FOR_HALF = 50


def fit_categories(
    valid: Sequence[Posting], evidence: Sequence[Floats], lexicon: Lexicon, start: dict[str, float]
) -> dict[str, Any]:
    """Fields of `Calibration`. Maximum likelihood both joins the classifiers and calibrates them.

    Shapes: R rows, E kinds of evidence, C categories.
    """
    several = lexicon.multi_label
    truth_RC = np.array([[label in row.categories for label in lexicon.labels] for row in valid])
    usable_R = truth_RC.any(axis=1) if several else truth_RC.sum(axis=1) == 1
    if not usable_R.any():
        return {"category_weights": start, "thresholds": Calibration.unfitted(lexicon).thresholds}
    truth_RC, evidence_REC = truth_RC[usable_R], np.array(evidence, dtype=np.float64)[usable_R]
    # The bias is the weight of one more kind, which is always one.
    evidence_REC = np.concatenate([evidence_REC, np.ones_like(evidence_REC[:, :1])], axis=1)
    prior = np.array([*start.values(), 0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits_RC, pull = weights @ evidence_REC, _PULL * (weights - prior)
        if several:
            expected_RC = expit(logits_RC)
            surprise = np.logaddexp(0, logits_RC).sum() - logits_RC[truth_RC].sum()
        else:
            logs_RC = log_softmax(logits_RC).astype(np.float64)
            expected_RC, surprise = np.exp(logs_RC), -logs_RC[truth_RC].sum()
        slope = np.einsum("rec,rc->e", evidence_REC, expected_RC - truth_RC)
        return pull @ (weights - prior) / 2 + surprise, pull + slope

    # No evidence may count against what it speaks for.
    bounds = [(0.01, None), *[(0, None)] * (len(start) - 1), (None, None) if several else (0, 0)]
    fitted = minimize(loss, prior, jac=True, bounds=bounds).x
    return {
        "category_weights": dict(zip(CATEGORY_EVIDENCE, fitted[:-1].tolist(), strict=True)),
        "category_bias": float(fitted[-1]),
        "thresholds": thresholds(expit(fitted @ evidence_REC), truth_RC) if several else [],
    }


def thresholds(probabilities_RC: np.ndarray, truth_RC: NDArray[np.bool_]) -> list[float]:
    """The best for micro-F1, moved towards each category's own best as far as its rows warrant."""
    likeliest_RC = probabilities_RC == probabilities_RC.max(axis=1, keepdims=True)
    rights, sizes = [], []
    for cut in _CUTS:
        chosen_RC = likeliest_RC | (probabilities_RC >= cut)
        rights.append((chosen_RC & truth_RC).sum(axis=0))
        sizes.append(chosen_RC.sum(axis=0) + truth_RC.sum(axis=0))

    def best(halves: np.ndarray) -> np.ndarray:
        """The middle of the cuts that tie."""
        ties = halves == halves.max(axis=0)
        middles: np.ndarray = _CUTS @ ties / ties.sum(axis=0)
        return middles

    shared = best(np.sum(rights, axis=1) / np.sum(sizes, axis=1))
    own_C, rows_C = best(np.array(rights) / np.maximum(sizes, 1)), truth_RC.sum(axis=0)
    moved_C = shared + (own_C - shared) * rows_C / (rows_C + _ROWS_FOR_HALF)
    return [round(threshold, 3) for threshold in moved_C.tolist()]
