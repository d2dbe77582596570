"""How much better a headline fits its own posting than other postings of its category."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from jobmtl.evaluation.rouge import rouge_l_f
from jobmtl.schema import Posting

_RIVALS = 5


def specificities(
    postings: Sequence[Posting],
    references: Sequence[Sequence[str]],
    guesses: Sequence[Sequence[str]],
) -> list[float]:
    """For each of two or more postings, from its reference's words and its guess's."""
    return [
        rouge_l_f(references[row], guess) - fmean(rouge_l_f(references[r], guess) for r in rivals)
        for row, (guess, rivals) in enumerate(zip(guesses, _rivals(postings), strict=True))
    ]


def _rivals(postings: Sequence[Posting]) -> list[list[int]]:
    """The next few in a shuffled ring.

    Every reference is then a rival equally often, so a constant averages exactly 0.
    """
    rivals: list[list[int]] = [[] for _ in postings]
    for ring in _rings(postings):
        steps = range(1, min(_RIVALS + 1, len(ring)))
        for place, row in enumerate(ring):
            rivals[row] = [ring[(place + step) % len(ring)] for step in steps]
    return rivals


def _rings(postings: Sequence[Posting]) -> list[list[int]]:
    """One for each category, or set of them. Postings that are alone in theirs share one."""
    by_category = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(postings)).tolist():
        by_category[frozenset(postings[row].categories)].append(row)
    rings = [rows for rows in by_category.values() if len(rows) > 1]
    alone = [rows[0] for rows in by_category.values() if len(rows) == 1]
    if len(alone) == 1:
        max(rings, key=len).extend(alone)
        return rings
    return [*rings, alone]
