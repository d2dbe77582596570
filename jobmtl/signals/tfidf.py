"""tf-idf over words and pairs of words, which are known only by their hashes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from jobmtl.schema import Posting
from jobmtl.text.hashing import HashedTokens, pair_hashes
from jobmtl.text.tokenizer import Tokenizer

_MAX_TERMS = 200_000
Terms = tuple[NDArray[np.uint32], NDArray[np.float32]]
"""A text's distinct terms, in order, and their damped counts."""

# Bounds the time to fit, and the model folder's size.
MAX_ROWS = 30_000


class Vector(NamedTuple):
    values: NDArray[np.float32]
    """Of length one, so that products are cosines."""
    columns: NDArray[np.int32]
    known: float
    """The share of the text's terms that have a column."""

    def strongest(self, count: int) -> "Vector":
        if len(self.values) <= count:
            return self
        kept = self.values.argpartition(-count)[-count:]
        return Vector(_unit(self.values[kept]), self.columns[kept], self.known)


@dataclass(frozen=True)
class TfIdf:
    hashes: NDArray[np.uint32]
    idf: NDArray[np.float32]

    @classmethod
    def fit(cls, texts: Sequence[Terms]) -> "TfIdf":
        hashes, counts = np.unique(np.concatenate([own for own, _ in texts]), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_TERMS])
        idf = 1 + np.log((1 + len(texts)) / (1 + counts[kept]))
        return cls(hashes[kept], idf.astype(np.float32))

    def vector(self, terms: Terms) -> Vector:
        hashes, counts = terms
        columns = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[columns] == hashes
        values = counts[known] * self.idf[columns[known]]
        return Vector(_unit(values), columns[known].astype(np.int32), float(known.mean()))


def terms_of(text: HashedTokens) -> Terms:
    every = np.concatenate([text.hashes, pair_hashes(text.hashes)]).astype(np.uint32)
    hashes, counts = np.unique(every, return_counts=True)
    return hashes, 1 + np.log(counts, dtype=np.float32)


def _unit(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values / (np.linalg.norm(values) or np.float32(1))


@dataclass(frozen=True)
class Corpus:
    postings: list[Posting]
    tfidf: TfIdf
    vectors: list[Vector]

    @classmethod
    def of(cls, train: Sequence[Posting], tokenizer: Tokenizer) -> "Corpus":
        sample = np.random.default_rng(0).permutation(len(train))[:MAX_ROWS]
        postings = [train[row] for row in sorted(sample)]
        terms = [terms_of(HashedTokens.of(tokenizer.split(row.body).pieces)) for row in postings]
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


@dataclass(frozen=True)
class Index:
    """For each term, the rows that have it, end to end."""

    offsets: NDArray[np.int32]
    rows: NDArray[np.int32]
    values: NDArray[np.float16]

    @classmethod
    def of(cls, vectors: Sequence[Vector], tfidf: TfIdf) -> "Index":
        by_term = as_matrix(vectors, tfidf).tocsc()
        return cls(by_term.indptr, by_term.indices, by_term.data.astype(np.float16))

    @classmethod
    def among(cls, arrays: Mapping[str, NDArray[Any]]) -> "Index":
        return cls(arrays["offsets"], arrays["rows"], arrays["values"])

    def cosines(self, vector: Vector, row_count: int) -> NDArray[np.float64]:
        starts = self.offsets[vector.columns]
        counts = self.offsets[vector.columns + 1] - starts
        entries = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        products = self.values[entries] * np.repeat(vector.values, counts)
        return np.asarray(np.bincount(self.rows[entries], products, row_count), np.float64)
