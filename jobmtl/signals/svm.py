"""One-against-rest linear SVMs, whose cost grows with the rows and not with rows times labels.

Each label's problem is LIBLINEAR's (squared hinge loss, C = 1, a regularised bias), solved by dual
coordinate descent (Hsieh et al., ICML 2008). With very many rows and labels, a label's negative
rows are those most like its own, and a sample of the rest.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from jobmtl.signals.tfidf import InvertedLists, TfIdfIndex, Vector

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Rows = NDArray[np.int64]

# The labels share this many negative rows, which is all of them in an ordinary corpus.
_NEGATIVES = 1_000_000
_MIN_NEGATIVES, _NEGATIVES_PER_POSITIVE = 500, 20
_SAMPLED_SHARE = 0.5
_TERMS_COMPARED = 100
# The labels share this many weights, which bounds the model folder's size.
_MAX_WEIGHTS = 4_000_000
_MIN_WEIGHT = 0.002
_TOLERANCE, _MAX_SWEEPS = 0.05, 100


def fit_svms(index: TfIdfIndex, members: Sequence[Rows], balanced: bool) -> csr_matrix:
    """Terms by labels, with the biases as a last row. `members` are each label's rows."""
    if not members:
        return csr_matrix((len(index.tfidf.idf) + 1, 0), dtype=np.float32)
    problems = _Problems(index, members, balanced)
    count = _MAX_WEIGHTS // len(members)
    return vstack([_heaviest(problems.solve(rows), count) for rows in members]).T.tocsr()


class _Problems:
    """What the labels' problems share. A row with no label is in none of them."""

    def __init__(self, index: TfIdfIndex, members: Sequence[Rows], balanced: bool) -> None:
        self._index, self._balanced = index, balanced
        self._matrix = index.tfidf.matrix(index.vectors)
        self._random = np.random.default_rng(0)
        labels_per_row = np.bincount(np.concatenate(members), minlength=len(index.vectors))
        self._is_labelled = labels_per_row > 0
        self._label_count = sum(len(rows) > 0 for rows in members)
        self._is_multiclass = labels_per_row.max() == 1 and self._label_count > 2

    def solve(self, positives: Rows) -> Floats:
        """A label's weight for each term, and then its bias."""
        weights = np.zeros(self._matrix.shape[1] + 1, dtype=np.float32)
        is_negative = self._is_labelled.copy()
        is_negative[positives] = False
        if not (len(positives) and is_negative.any()):
            # A label that every row has, or none, gets only a bias.
            weights[-1] = 1 if len(positives) else -1
            return weights
        positive_cost, negative_cost = self._costs(len(positives), int(is_negative.sum()))
        negatives, stands_for = self._sample(np.flatnonzero(is_negative), positives)
        rows = np.concatenate([positives, negatives])
        signs = np.repeat([1.0, -1.0], [len(positives), len(negatives)])
        costs = np.concatenate([np.full(len(positives), positive_cost), negative_cost * stands_for])
        matrix, duals = self._matrix, np.zeros(len(rows))
        # Unsigned, so that Numba doesn't test each index for wrapping around.
        columns = matrix.indices.view(np.uint32)
        vectors = matrix.indptr[rows], matrix.indptr[rows + 1], columns, matrix.data
        for _ in range(_MAX_SWEEPS):
            order = self._random.permutation(len(rows))
            if _sweep(*vectors, signs, costs, order, duals, weights) < _TOLERANCE:
                break
        return weights

    def _costs(self, positives: int, negatives: int) -> tuple[float, float]:
        """Of an error on each kind of row, as scikit-learn's `class_weight` sets them."""
        total = positives + negatives
        if not self._balanced:
            return 1, 1
        if self._is_multiclass:
            return total / self._label_count / positives, 1
        return total / 2 / positives, total / 2 / negatives

    def _sample(self, negatives: Rows, positives: Rows) -> tuple[Rows, Doubles]:
        """The negative rows to learn from, and how many rows each of them stands for."""
        share = _NEGATIVES // self._label_count
        limit = max(share, _MIN_NEGATIVES, _NEGATIVES_PER_POSITIVE * len(positives))
        if len(negatives) <= limit:
            return negatives, np.ones(len(negatives))
        drawn = int(limit * _SAMPLED_SHARE)
        ranks = (-self._likeness(positives)[negatives]).argpartition(limit - drawn)
        nearest, others = np.split(negatives[ranks], [limit - drawn])
        rows = np.concatenate([nearest, self._random.choice(others, drawn, replace=False)])
        return rows, np.repeat([1, len(others) / drawn], [len(nearest), drawn])

    def _likeness(self, rows: Rows) -> Doubles:
        """Every row's cosine with the sum of `rows`."""
        total = csr_matrix(np.ones(len(rows), dtype=np.float32)) @ self._matrix[rows]
        query = Vector(total.data, total.indices, known_share=1).pruned(_TERMS_COMPARED)
        return self._lists.cosines(query, len(self._is_labelled))

    @cached_property
    def _lists(self) -> InvertedLists:
        return self._index.inverted(_TERMS_COMPARED)


def _heaviest(weights: Floats, count: int) -> csr_matrix:
    """One row, with the bias and at most `count` terms."""
    terms = np.flatnonzero(np.abs(weights[:-1]) >= _MIN_WEIGHT)
    if len(terms) > count:
        terms = terms[np.abs(weights[terms]).argpartition(-count)[-count:]]
    kept = np.append(terms, len(weights) - 1)
    return csr_matrix((weights[kept], kept, [0, len(kept)]), shape=(1, len(weights)))


@njit(cache=True, fastmath=True)
def _sweep(
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    columns: NDArray[np.uint32],
    values: Floats,
    signs: Doubles,
    costs: Doubles,
    order: Rows,
    duals: Doubles,
    weights: Floats,
) -> float:
    """Optimises each row's dual variable in turn. Returns the largest gradient that it followed."""
    largest = 0.0
    for row in order:
        terms, vector = columns[starts[row] : ends[row]], values[starts[row] : ends[row]]
        margin = weights[-1]
        for n in range(len(terms)):
            margin += weights[terms[n]] * vector[n]
        ridge = 0.5 / costs[row]
        gradient = signs[row] * margin - 1 + ridge * duals[row]
        if gradient < 0 or duals[row] > 0:
            largest = max(largest, abs(gradient))
            # A unit vector and its bias term have a squared length of 2.
            change = max(-gradient / (2 + ridge), -duals[row])
            duals[row] += change
            step = np.float32(change * signs[row])
            for n in range(len(terms)):
                weights[terms[n]] += step * vector[n]
            weights[-1] += step
    return largest
