"""Which words of a long body the network reads."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from jobmtl.signals.salience import Floats
from jobmtl.text.shapes import Shape, Shaped

_MIN_WORDS, _MAX_WORDS = 6, 40


def select_words(body: Shaped, salience: Floats, limit: int) -> NDArray[np.int64]:
    """The positions of the passages that are richest in likely words, in the body's order."""
    if len(body) <= limit:
        return np.arange(len(body))
    edges = np.array(_edges(body, min(_MAX_WORDS, limit)))
    lengths = np.diff(edges)
    # A word that is repeated all over needs only a few of its mentions read.
    worth = np.add.reduceat(salience / body.repeats, edges[:-1]) / lengths
    order = np.argsort(-worth, kind="stable")
    chosen = np.zeros(len(lengths), dtype=bool)
    chosen[order[lengths[order].cumsum() <= limit]] = True
    return np.repeat(chosen, lengths).nonzero()[0]


def _edges(body: Shaped, longest: int) -> list[int]:
    """A passage is a sentence or a line. Short ones join the next, and long ones are divided."""
    ends = [0]
    for end in ((body.shapes[:-1] == Shape.STOP).nonzero()[0] + 1).tolist():
        if end - ends[-1] >= _MIN_WORDS:
            ends.append(end)
    edges = [0]
    for start, end in pairwise([*ends, len(body)]):
        parts = -(-(end - start) // longest)
        edges += [start + (end - start) * part // parts for part in range(1, parts + 1)]
    return edges
