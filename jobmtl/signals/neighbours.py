"""The past postings that are nearest to a new one, by the cosine of their tf-idf vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jobmtl.signals.corpus import as_matrix
from jobmtl.signals.tfidf import TfIdf, Vector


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
