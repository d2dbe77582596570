"""tf-idf over words and pairs of words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

_MAX_TERMS = 100_000


class TfIdf:
    """Texts are given as their words' keys."""

    def __init__(self, terms: Sequence[str], idf: NDArray[np.float32]) -> None:
        self.terms = list(terms)
        self.idf = idf
        self._counter = CountVectorizer(analyzer=_terms, vocabulary=self.terms, dtype=np.float32)

    @classmethod
    def fit(cls, texts: Iterable[Sequence[str]]) -> tuple["TfIdf", csr_matrix]:
        """Also returns the vectors of `texts`."""
        counter = CountVectorizer(analyzer=_terms, max_features=_MAX_TERMS, dtype=np.float32)
        counts = counter.fit_transform(texts)
        idf = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        fitted = cls(counter.get_feature_names_out().tolist(), idf)
        return fitted, fitted._weigh(counts)

    def vectors(self, texts: Iterable[Sequence[str]]) -> csr_matrix:
        """Rows of length one, so that their products are cosines."""
        return self._weigh(self._counter.transform(texts))

    def _weigh(self, counts: Any) -> csr_matrix:
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return normalize(counts, copy=False)


def _terms(keys: Sequence[str]) -> list[str]:
    words = [key for key in keys if key.isalnum()] or list(keys)
    return words + list(map(" ".join, pairwise(words)))
