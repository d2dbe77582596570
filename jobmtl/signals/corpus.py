"""Training rows as tf-idf vectors, and a linear classifier over them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from jobmtl.schema import Posting
from jobmtl.signals.tfidf import TfIdf, Vector, terms_of
from jobmtl.text.shapes import Shaped
from jobmtl.text.tokenizer import Tokenizer

# Bounds the time to fit, and the model folder's size.
MAX_ROWS = 30_000


@dataclass(frozen=True)
class Corpus:
    postings: list[Posting]
    tfidf: TfIdf
    vectors: list[Vector]

    @classmethod
    def of(cls, train: Sequence[Posting], tokenizer: Tokenizer) -> "Corpus":
        sample = np.random.default_rng(0).permutation(len(train))[:MAX_ROWS]
        postings = [train[row] for row in sorted(sample)]
        terms = [terms_of(Shaped.of(tokenizer.split(row.body).pieces)) for row in postings]
        tfidf = TfIdf.fit(terms)
        return cls(postings, tfidf, list(map(tfidf.vector, terms)))

    def fit_linear(self, labels: Sequence[str], balanced: bool) -> NDArray[np.float16]:
        """A linear SVM, as a weight for each term and label, with the biases as a last row."""
        from sklearn.svm import LinearSVC  # slow to import, and prediction needs none

        weights = np.zeros((len(self.tfidf.idf) + 1, len(labels)), dtype=np.float16)
        rows = [row for row, posting in enumerate(self.postings) if posting.categories]
        owns = [self.postings[row].categories for row in rows]
        members = np.array([[label in own for own in owns] for label in labels], ndmin=2)
        weights[-1] = np.where(members.any(axis=1), 1, -1)[: len(labels)]
        open_questions = np.flatnonzero(members.any(axis=1) & ~members.all(axis=1))
        if not len(open_questions):
            return weights
        vectors = as_matrix([self.vectors[row] for row in rows], self.tfidf)

        def fit(answers: NDArray[Any]) -> NDArray[np.float64]:
            svm = LinearSVC(class_weight="balanced" if balanced else None, tol=0.01, random_state=0)
            with warnings.catch_warnings(action="ignore"):  # about tiny classes; nothing to act on
                svm.fit(vectors, answers)
            return np.vstack([svm.coef_.T, svm.intercept_])

        if members.sum(axis=0).max() > 1:
            weights[:, open_questions] = np.hstack([fit(members[at]) for at in open_questions])
        else:
            fitted = fit(members.argmax(axis=0))
            weights[:, open_questions] = fitted if len(open_questions) > 2 else fitted * [-1, 1]
        return weights


def margins(weights: NDArray[Any], vector: Vector) -> NDArray[np.float32]:
    products: NDArray[np.float32] = vector.values @ weights.take(vector.columns, 0) + weights[-1]
    return products


def as_matrix(vectors: Sequence[Vector], tfidf: TfIdf) -> csr_matrix:
    offsets = np.cumsum([0, *(len(vector.columns) for vector in vectors)])
    values, columns = (np.concatenate(part) for part in zip(*(v[:2] for v in vectors), strict=True))
    return csr_matrix((values, columns, offsets), shape=(len(vectors), len(tfidf.idf)))
