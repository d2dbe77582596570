"""Chooses the rows whose labels would teach most: varied ones, and no near-duplicates.

It is the greedy k-centre of core-set selection (Sener and Savarese, arXiv 1708.00489), over latent
semantic analysis of the bodies. Each next row is the one least like all that have a label so far.
"""

from collections.abc import Sequence
from statistics import median
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.schema import Posting
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer

# Choosing among more candidates than this for each row would take longer, and vary little more.
_CANDIDATES_PER_ROW, _MIN_CANDIDATES, _MAX_CANDIDATES = 10, 2_000, 20_000
_MAX_LABELLED = 2_000
_MIN_TOPICS, _MAX_TOPICS = 16, 64
_MIN_SHARE_OF_USUAL_LENGTH = 0.1


def choose_rows(
    candidates: Sequence[Posting], labelled: Sequence[Posting], count: int, tokenizer: Tokenizer
) -> list[Posting]:
    """At most `count` of `candidates`, the most useful first."""
    pool = max(min(_CANDIDATES_PER_ROW * count, _MAX_CANDIDATES), _MIN_CANDIDATES)
    rows = _without_stubs(_distinct(_shuffled(candidates), labelled))
    # So many rows that a random choice is as varied, or so few that there is no choice.
    if count >= min(pool, len(rows)):
        return rows[:count]
    rows, topic_count = rows[:pool], min(max(count, _MIN_TOPICS), _MAX_TOPICS)
    topics = _topics([*rows, *_shuffled(labelled)[:_MAX_LABELLED]], topic_count, tokenizer)
    return [rows[n] for n in _farthest_first(topics[: len(rows)], topics[len(rows) :], count)]


def _shuffled(rows: Sequence[Posting]) -> list[Posting]:
    """By a hash, so that a resumed run chooses the same rows."""
    return sorted(rows, key=lambda row: crc32(row.body.encode()))


def _distinct(rows: Sequence[Posting], labelled: Sequence[Posting]) -> list[Posting]:
    groups = duplicate_groups(SketchCache().of([*rows, *labelled])).tolist()
    taken, first = set(groups[len(rows) :]), dict[int, Posting]()
    for row, group in zip(rows, groups, strict=False):
        if group not in taken:
            first.setdefault(group, row)
    return list(first.values())


def _without_stubs(rows: Sequence[Posting]) -> list[Posting]:
    """A stray note is unlike every posting, so it would be chosen first."""
    least = _MIN_SHARE_OF_USUAL_LENGTH * median([len(row.body) for row in rows] or [0])
    return [row for row in rows if len(row.body) >= least]


def _topics(rows: Sequence[Posting], count: int, tokenizer: Tokenizer) -> NDArray[np.float64]:
    """A unit vector for each row."""
    index = TfIdfIndex.build(rows, lambda n: HashedTokens.of(tokenizer.split(rows[n].body).pieces))
    matrix = index.tfidf.matrix(index.vectors)
    # A term that only one row has would make that row a topic of its own.
    rows_with = matrix.getnnz(axis=0)
    shared = matrix[:, rows_with >= min(rows_with.max(), 2)]
    left, singular_values, _ = randomized_svd(shared, count, random_state=0)
    return np.asarray(normalize(left * singular_values), np.float64)


def _farthest_first(
    rows: NDArray[np.float64], labelled: NDArray[np.float64], count: int
) -> list[int]:
    nearest = np.zeros(len(rows))
    for vector in labelled:
        nearest = np.maximum(nearest, rows @ vector)
    chosen: list[int] = []
    for _ in range(count):
        chosen.append(row := int(nearest.argmin()))
        nearest = np.maximum(nearest, rows @ rows[row])
        nearest[row] = np.inf
    return chosen
