"""Linear models over named features. Each is fitted from a prior, which more rows outweigh."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import count, repeat
from math import exp, log
from operator import ior, mul

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Features = dict[str, float]
FeatureParts = tuple[Features, ...]
"""One item's features, in parts with no name in common. Other items may share a part."""
Weights = dict[str, float]
Floats = NDArray[np.float64]

# Dropping smaller weights makes a saved model several times smaller, and changes almost no rank.
_MIN_WEIGHT, _DECIMALS = 0.03, 2
_MAX_ITERATIONS = 300


def indicators(*names: str) -> Features:
    return dict.fromkeys(names, 1.0)


def bucket(count: float) -> int:
    """0, 1, 2–3, 4–7 and so on, as 0, 1, 2, 3."""
    return int(count).bit_length()


def score(weights: Weights, features: Features) -> float:
    return float(sum(map(mul, map(weights.get, features, repeat(0.0)), features.values())))


def score_each(weights: Weights, items: Sequence[FeatureParts]) -> Iterator[float]:
    """A part that several items share is weighed once."""
    parts = {id(part): part for item in items for part in item}
    of_part = {key: score(weights, part) for key, part in parts.items()}
    return (sum(map(of_part.__getitem__, map(id, item))) for item in items)


def merged(parts: FeatureParts) -> Features:
    return reduce(ior, parts, {})


def sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-max(logit, -50)))


def logit(chance: float) -> float:
    """Kept within about ±7."""
    return log(max(chance, 1e-3) / max(1 - chance, 1e-3))


def probability(weights: Weights, features: Features) -> float:
    return sigmoid(score(weights, features))


def fit_logistic(rows: Sequence[tuple[Features, bool]], l2: float, prior: Weights) -> Weights:
    labels = np.array([label for _, label in rows], dtype=float)

    def loss(scores: Floats) -> tuple[float, Floats]:
        softplus = np.logaddexp(0, scores)
        return softplus.sum() - labels @ scores, np.exp(scores - softplus) - labels

    return _fit((features for features, _ in rows), loss, l2, prior)


def fit_listwise(
    lists: Iterable[Sequence[tuple[Features, bool]]], l2: float, prior: Weights
) -> Weights:
    """ListNet (Cao et al., 2007): a softmax over each list, towards its good items evenly."""
    labels: list[Floats] = []

    def rows() -> Iterable[Features]:
        for items in lists:
            if (is_good := np.array([label for _, label in items], dtype=float)).any():
                labels.append(is_good / is_good.sum())
                yield from (features for features, _ in items)

    def loss(scores: Floats) -> tuple[float, Floats]:
        sizes, targets = np.array(list(map(len, labels))), np.concatenate(labels)
        starts = sizes.cumsum() - sizes
        shifted = scores - np.maximum.reduceat(scores, starts).repeat(sizes)
        log_probs = shifted - np.log(np.add.reduceat(np.exp(shifted), starts)).repeat(sizes)
        return -float(targets @ log_probs), np.exp(log_probs) - targets

    return _fit(rows(), loss, l2, prior)


def _fit(
    rows: Iterable[Features],
    loss: Callable[[Floats], tuple[float, Floats]],
    l2: float,
    prior: Weights,
) -> Weights:
    """`loss` maps the rows' scores to a loss and its gradient. The L2 penalty is from `prior`."""
    from scipy.optimize import minimize  # Prediction doesn't need it, and it is slow to import.

    matrix, names = _matrix(rows)
    if not names:
        return prior
    start = np.array([prior.get(name, 0.0) for name in names])

    def objective(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(matrix @ weights)
        change = weights - start
        return value + l2 * change @ change / 2, gradient @ matrix + l2 * change

    options = {"maxiter": _MAX_ITERATIONS, "ftol": 1e-6}
    fitted = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
    weights = {**prior, **dict(zip(names, fitted.round(_DECIMALS).tolist(), strict=True))}
    return {name: weights[name] for name in sorted(weights) if abs(weights[name]) >= _MIN_WEIGHT}


def _matrix(rows: Iterable[Features]) -> tuple[csr_matrix, list[str]]:
    """Reads one row at a time, since dicts take many times the memory of the matrix."""
    numbers = defaultdict[str, int](count().__next__)
    columns, values, offsets = array("i"), array("f"), array("i", [0])
    for features in rows:
        columns.fromlist(list(map(numbers.__getitem__, features)))
        values.fromlist(list(features.values()))
        offsets.append(len(columns))
    shape = len(offsets) - 1, len(numbers)
    return csr_matrix((values, columns, offsets), shape=shape, dtype=float), list(numbers)
