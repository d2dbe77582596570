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

        numbers = {label: number for number, label in enumerate(labels)}
        cases = [
            (row, numbers[label], 1 / len(posting.categories))
            for row, posting in enumerate(self.postings)
            for label in posting.categories
        ]
        weights = np.zeros((len(self.tfidf.idf) + 1, len(labels)), dtype=np.float16)
        present = sorted({label for _, label, _ in cases})
        weights[-1] = np.where(np.isin(np.arange(len(labels)), present), 1, -1)
        if len(present) > 1:
            rows, answers, shares = zip(*cases, strict=True)
            svm = LinearSVC(class_weight="balanced" if balanced else None, tol=0.01, random_state=0)
            with warnings.catch_warnings(action="ignore"):  # about tiny classes; nothing to act on
                svm.fit(as_matrix([self.vectors[row] for row in rows], self.tfidf), answers, shares)
            fitted = np.vstack([svm.coef_.T, svm.intercept_])
            weights[:, present] = fitted if len(present) > 2 else fitted * [-1, 1]
        return weights


def margins(weights: NDArray[Any], vector: Vector) -> NDArray[np.float32]:
    products: NDArray[np.float32] = vector.values @ weights.take(vector.columns, 0) + weights[-1]
    return products


def as_matrix(vectors: Sequence[Vector], tfidf: TfIdf) -> csr_matrix:
    offsets = np.cumsum([0, *(len(vector.columns) for vector in vectors)])
    values, columns = (np.concatenate(part) for part in zip(*(v[:2] for v in vectors), strict=True))
    return csr_matrix((values, columns, offsets), shape=(len(vectors), len(tfidf.idf)))
