"""tf-idf over hashed words and word pairs, and the index of the training rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from jobmtl.schema import Posting
from jobmtl.text.hashing import HashedTokens, pair_hashes

# These bound the time to fit, and the model folder's size.
_MAX_ROWS, _MAX_TERMS = 30_000, 200_000


class Terms(NamedTuple):
    """A text's distinct words and word pairs, sorted by hash."""

    hashes: NDArray[np.uint32]
    log_counts: NDArray[np.float32]

    @classmethod
    def of(cls, text: HashedTokens) -> Self:
        every = np.concatenate([text.hashes, pair_hashes(text.hashes)]).astype(np.uint32)
        hashes, counts = np.unique(every, return_counts=True)
        return cls(hashes, 1 + np.log(counts, dtype=np.float32))


class Vector(NamedTuple):
    """Sparse and of unit length, so that dot products are cosines."""

    values: NDArray[np.float32]
    columns: NDArray[np.int32]
    known_share: float
    """The share of the text's terms that some training body has too."""

    def pruned(self, count: int) -> "Vector":
        """With only its `count` heaviest terms."""
        if len(self.values) <= count:
            return self
        kept = self.values.argpartition(-count)[-count:]
        return Vector(_unit(self.values[kept]), self.columns[kept], self.known_share)


@dataclass(frozen=True)
class TfIdf:
    hashes: NDArray[np.uint32]
    idf: NDArray[np.float32]

    @classmethod
    def fit(cls, texts: Sequence[Terms], unlabelled: Iterable[Terms] = ()) -> Self:
        """`unlabelled` texts count in the idf but add no terms, which would match no row."""
        hashes, counts = np.unique(np.concatenate([t.hashes for t in texts]), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_TERMS])
        hashes, counts, total = hashes[kept], counts[kept], len(texts)
        for text in unlabelled:
            columns = hashes.searchsorted(text.hashes).clip(max=len(hashes) - 1)
            counts[columns[hashes[columns] == text.hashes]] += 1
            total += 1
        idf = 1 + np.log((1 + total) / (1 + counts))
        return cls(hashes, idf.astype(np.float32))

    def vector(self, terms: Terms) -> Vector:
        columns = self.hashes.searchsorted(terms.hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[columns] == terms.hashes
        values = terms.log_counts[known] * self.idf[columns[known]]
        return Vector(_unit(values), columns[known].astype(np.int32), float(known.mean()))

    def matrix(self, vectors: Sequence[Vector]) -> csr_matrix:
        offsets = np.cumsum([0, *(len(vector.columns) for vector in vectors)])
        values = np.concatenate([vector.values for vector in vectors])
        columns = np.concatenate([vector.columns for vector in vectors])
        return csr_matrix((values, columns, offsets), shape=(len(vectors), len(self.idf)))


@dataclass(frozen=True)
class InvertedLists:
    """For each term, the training rows that have it and its weight in each."""

    offsets: NDArray[np.int32]
    rows: NDArray[np.int32]
    values: NDArray[np.float16]

    def cosines(self, vector: Vector, row_count: int) -> NDArray[np.float64]:
        starts = self.offsets[vector.columns]
        counts = self.offsets[vector.columns + 1] - starts
        entries = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
        products = self.values[entries] * np.repeat(vector.values, counts)
        return np.asarray(np.bincount(self.rows[entries], products, row_count), np.float64)

    def matrix(self, row_count: int) -> csr_matrix:
        """Terms by rows, for comparing many vectors at once."""
        entries = self.values.astype(np.float32), self.rows, self.offsets
        return csr_matrix(entries, shape=(len(self.offsets) - 1, row_count))


@dataclass(frozen=True)
class TfIdfIndex:
    """The training rows as vectors. A run builds one, for the retriever and the baselines."""

    postings: list[Posting]
    tfidf: TfIdf
    vectors: list[Vector]

    @classmethod
    def build(
        cls,
        train: Sequence[Posting],
        tokens_of: Callable[[int], HashedTokens],
        unlabelled: Iterable[HashedTokens] = (),
    ) -> Self:
        """`tokens_of` gives a row's body. A large training set is sampled."""
        rows = sorted(np.random.default_rng(0).permutation(len(train))[:_MAX_ROWS].tolist())
        terms = [Terms.of(tokens_of(row)) for row in rows]
        tfidf = TfIdf.fit(terms, map(Terms.of, unlabelled))
        return cls([train[row] for row in rows], tfidf, list(map(tfidf.vector, terms)))

    def inverted(self, terms_per_row: int = _MAX_TERMS) -> InvertedLists:
        by_term = self.tfidf.matrix([row.pruned(terms_per_row) for row in self.vectors]).tocsc()
        return InvertedLists(by_term.indptr, by_term.indices, by_term.data.astype(np.float16))


def _unit(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values / (np.linalg.norm(values) or np.float32(1))
