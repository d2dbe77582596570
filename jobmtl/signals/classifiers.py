"""Two classifiers beside the network's: a linear SVM on the body, and naive Bayes on a title.

Their weights are sparse, since few of 200,000 terms say anything about each of 2,000 categories.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from jobmtl.signals.tfidf import TfIdfIndex, Vector

_MAX_TITLE_WORDS = 20_000
# Pseudo-counts for each word, spread over the categories by their priors.
_SMOOTHING = 3


class LinearClassifier:
    """One-against-rest SVMs over tf-idf vectors."""

    def __init__(self, weights: csr_matrix) -> None:
        """`weights` are terms by labels, with the biases as a last row."""
        self.weights = weights
        self._biases = weights[-1].toarray()[0]

    @classmethod
    def fit(cls, index: TfIdfIndex, labels: Sequence[str], balanced: bool) -> Self:
        from jobmtl.signals.svm import fit_svms  # prediction needs no Numba

        members: dict[str, list[int]] = {label: [] for label in labels}
        for row, posting in enumerate(index.postings):
            for label in members.keys() & posting.categories:
                members[label].append(row)
        arrays = [np.array(rows, dtype=np.int64) for rows in members.values()]
        return cls(_as_saved(fit_svms(index, arrays, balanced)))

    def margins(self, vector: Vector) -> NDArray[np.float32]:
        return np.asarray(self.weights[vector.columns].T @ vector.values + self._biases)


class TitleClassifier:
    """The category that a phrase or a headline suggests, from its content words alone."""

    def __init__(self, words: list[str], log_ratios: csr_matrix) -> None:
        """`log_ratios` are log P(label | word) / P(label), with the log priors as a last row.

        Each word's may be shifted by a constant, which the softmax cancels.
        """
        self.words = words
        self.log_ratios = log_ratios
        self._log_priors = log_ratios[-1].toarray()
        self._rows = {word: row for row, word in enumerate(words)}

    @classmethod
    def fit(cls, titles: Sequence[tuple[Collection[str], Sequence[int]]], label_count: int) -> Self:
        """Each title is its content words, with its posting's labels."""
        seen = Counter(word for words, _ in titles for word in sorted(words))
        rows = {word: row for row, (word, _) in enumerate(seen.most_common(_MAX_TITLE_WORDS))}
        has_word = _indicators([_known(words, rows) for words, _ in titles], len(rows), damping=0)
        shares = _indicators([labels for _, labels in titles], label_count, damping=1)
        totals = np.ones(len(titles)) @ shares + 1
        priors = totals / totals.sum()
        # Shifted so that a label that never had the word gets zero, which isn't stored.
        log_ratios = (has_word.T @ shares).multiply(1 / priors / _SMOOTHING).log1p()
        return cls(list(rows), _as_saved(vstack([log_ratios, np.log(priors)[None]], format="csr")))

    def log_probabilities(self, titles: Iterable[Collection[str]]) -> NDArray[np.float32]:
        """Titles by labels."""
        known = [_known(words, self._rows) for words in titles]
        # A title's words are far from independent, so their sum is damped.
        has_word = _indicators(known, len(self.words) + 1, damping=0.4)
        return log_softmax((has_word @ self.log_ratios).toarray() + self._log_priors)


def log_softmax(logits: NDArray[np.floating]) -> NDArray[np.float32]:
    """Over the last axis. SciPy's takes ten times as long on a few numbers."""
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True), np.float32)


def _known(words: Collection[str], rows: dict[str, int]) -> list[int]:
    return sorted(rows[word] for word in words if word in rows)


def _indicators(rows: Sequence[Sequence[int]], width: int, damping: float) -> csr_matrix:
    """A row that lists n columns has 1 / n ** `damping` in each of them."""
    counts = np.array(list(map(len, rows)), dtype=np.int32)
    values = 1 / np.repeat(counts, counts).astype(np.float32) ** damping
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    return csr_matrix((values, columns, np.append(0, counts.cumsum())), shape=(len(rows), width))


def _as_saved(weights: csr_matrix) -> csr_matrix:
    """Rounded to half precision, so that a model predicts the same after it is loaded."""
    weights.data = weights.data.astype(np.float16).astype(np.float32)
    return weights
