"""tf-idf over words and pairs of words, which are known only by their hashes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.shapes import Shaped, pair_hashes

_MAX_TERMS = 200_000
Terms = tuple[NDArray[np.uint32], NDArray[np.float32]]
"""A text's distinct terms, in order, and their damped counts."""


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


def terms_of(text: Shaped) -> Terms:
    every = np.concatenate([text.hashes, pair_hashes(text.hashes)]).astype(np.uint32)
    hashes, counts = np.unique(every, return_counts=True)
    return hashes, 1 + np.log(counts, dtype=np.float32)


def _unit(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values / (np.linalg.norm(values) or np.float32(1))
