"""Two classifiers beside the network's: a linear SVM on the body, and naive Bayes on a title."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jobmtl.signals.tfidf import TfIdfIndex, Vector

_MAX_TITLE_WORDS = 20_000
# Pseudo-counts for each word, spread over the categories by their priors.
_SMOOTHING = 3


class LinearClassifier:
    """One-against-rest SVMs over tf-idf vectors."""

    def __init__(self, weights: NDArray[np.float16]) -> None:
        """`weights` are terms by labels, with the biases as a last row."""
        self.weights = weights.astype(np.float32)

    @classmethod
    def fit(cls, index: TfIdfIndex, labels: Sequence[str], balanced: bool) -> Self:
        from sklearn.svm import LinearSVC  # slow to import, and prediction doesn't need it

        weights = np.zeros((len(index.tfidf.idf) + 1, len(labels)), dtype=np.float16)
        rows = [row for row, posting in enumerate(index.postings) if posting.categories]
        truths = [index.postings[row].categories for row in rows]
        members = np.array([[label in truth for truth in truths] for label in labels], ndmin=2)
        # A label that every row has, or none, gets only a bias.
        weights[-1] = np.where(members.any(axis=1), 1, -1)[: len(labels)]
        learnable = np.flatnonzero(members.any(axis=1) & ~members.all(axis=1))
        if not len(learnable):
            return cls(weights)
        vectors = index.tfidf.matrix([index.vectors[row] for row in rows])

        def fit(answers: NDArray[Any]) -> NDArray[np.float64]:
            svm = LinearSVC(class_weight="balanced" if balanced else None, tol=0.01, random_state=0)
            with warnings.catch_warnings(action="ignore"):  # about tiny classes; nothing to act on
                svm.fit(vectors, answers)
            return np.vstack([svm.coef_.T, svm.intercept_])

        if members.sum(axis=0).max() > 1:
            weights[:, learnable] = np.hstack([fit(members[label]) for label in learnable])
        else:
            fitted = fit(members.argmax(axis=0))
            weights[:, learnable] = fitted if len(learnable) > 2 else fitted * [-1, 1]
        return cls(weights)

    def margins(self, vector: Vector) -> NDArray[np.float32]:
        products: NDArray[np.float32] = vector.values @ self.weights.take(vector.columns, 0)
        return np.asarray(products + self.weights[-1])


class TitleClassifier:
    """The category that a phrase or a headline suggests, from its content words alone."""

    def __init__(self, words: list[str], log_ratios: NDArray[np.float16]) -> None:
        """`log_ratios` are log P(label | word) / P(label), with the log priors as a last row."""
        self.words = words
        self.log_ratios = log_ratios.astype(np.float32)
        self._rows = {word: row for row, word in enumerate(words)}

    @classmethod
    def fit(cls, titles: Sequence[tuple[Collection[str], Sequence[int]]], label_count: int) -> Self:
        """Each title is its content words, with its posting's labels."""
        seen = Counter(word for words, _ in titles for word in sorted(words))
        rows = {word: row for row, (word, _) in enumerate(seen.most_common(_MAX_TITLE_WORDS))}
        counts = np.zeros((len(rows) + 1, label_count))
        for words, labels in titles:
            known = [rows[word] for word in words if word in rows]
            for label in labels:
                counts[[-1, *known], label] += 1 / len(labels)
        priors = (counts[-1] + 1) / (counts[-1] + 1).sum()
        ratios = (counts / priors + _SMOOTHING) / (counts.sum(1, keepdims=True) + _SMOOTHING)
        ratios[-1] = priors
        return cls(list(rows), np.log(ratios).astype(np.float16))

    def log_probabilities(self, titles: Iterable[Collection[str]]) -> NDArray[np.float32]:
        """Titles by labels."""
        logits = []
        for words in titles:
            rows = sorted(self._rows[word] for word in words if word in self._rows)
            # A title's words are far from independent, so their sum is damped.
            logits.append(self.log_ratios[rows].sum(axis=0) / max(len(rows), 1) ** 0.4)
        return log_softmax(np.array(logits) + self.log_ratios[-1])


def log_softmax(logits: NDArray[np.floating]) -> NDArray[np.float32]:
    """Over the last axis. SciPy's takes ten times as long on a few numbers."""
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True), np.float32)
