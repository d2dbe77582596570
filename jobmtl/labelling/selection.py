"""Chooses the rows whose labels would teach most: varied ones, and no near-duplicates.

It is the greedy k-centre of core-set selection (Sener and Savarese, arXiv 1708.00489), over latent
semantic analysis of the bodies. Each next row is the one least like all that have a label so far.
"""

import heapq
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.schema import Posting
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer

# A sample of this many rows has every kind of posting that is common enough to learn.
_MAX_CANDIDATES, _MAX_LABELLED = 20_000, 5_000
_TOPICS = 64


def choose_rows(
    candidates: Sequence[Posting], labelled: Sequence[Posting], count: int, tokenizer: Tokenizer
) -> list[Posting]:
    """At most `count` of `candidates`, the most useful first."""
    labelled = _sample(labelled, _MAX_LABELLED)
    distinct = _distinct(_sample(candidates, max(_MAX_CANDIDATES, 2 * count)), labelled)
    if len(distinct) <= count:
        return distinct
    rows, others = distinct[:_MAX_CANDIDATES], distinct[_MAX_CANDIDATES:]
    topics = _topics([*rows, *labelled], tokenizer)
    chosen = _farthest_first(topics[: len(rows)], topics[len(rows) :], min(count, len(rows)))
    return [*(rows[number] for number in chosen), *others][:count]


def _sample(rows: Sequence[Posting], count: int) -> list[Posting]:
    """By a hash, so that a resumed run chooses the same rows."""
    return heapq.nsmallest(count, rows, key=lambda row: crc32(row.body.encode()))


def _distinct(rows: Sequence[Posting], labelled: Sequence[Posting]) -> list[Posting]:
    groups = duplicate_groups(SketchCache().of([*rows, *labelled])).tolist()
    taken, first = set(groups[len(rows) :]), dict[int, Posting]()
    for row, group in zip(rows, groups, strict=False):
        if group not in taken:
            first.setdefault(group, row)
    return list(first.values())


def _topics(rows: Sequence[Posting], tokenizer: Tokenizer) -> NDArray[np.float32]:
    """A stray note gets a short vector: it has few words, or shares few with any other row."""
    index = TfIdfIndex.build(rows, lambda n: HashedTokens.of(tokenizer.split(rows[n].body).pieces))
    matrix = index.tfidf.matrix(index.vectors)
    is_shared = matrix.getnnz(axis=0) > 1
    if not is_shared.any():
        return np.zeros((len(rows), 1), np.float32)
    left, singular_values, _ = randomized_svd(matrix[:, is_shared], _TOPICS, random_state=0)
    chars = np.array([len(row.body) for row in rows])
    fullness = np.minimum(chars / np.median(chars), 1)
    return np.asarray(left * singular_values * fullness[:, None], np.float32)


def _farthest_first(
    rows: NDArray[np.float32], labelled: NDArray[np.float32], count: int
) -> list[int]:
    """Distances are weighted by length, or k-centre would choose all the stray rows first."""
    lengths = np.linalg.norm(rows, axis=1) + 1e-9
    directions, nearest = rows / lengths[:, None], np.zeros(len(rows), np.float32)
    for vector in labelled:
        nearest = np.maximum(nearest, directions @ vector / (np.linalg.norm(vector) + 1e-9))
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(row := int((lengths * (1 - nearest)).argmax()))
        nearest = np.maximum(nearest, directions @ directions[row])
        nearest[row] = np.inf
    return chosen
