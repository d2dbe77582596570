"""How likely each word of a body is to be in its headline or phrase.

Tables count how often that was so for a word, for the words around it, and for what follows a pair
of words, which is how a board's headings and boilerplate are learnt. A small perceptron joins them.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.hashing import HashedTokens, Shape, pair_hashes

Floats = NDArray[np.float32]
SalienceExample = tuple[HashedTokens, NDArray[np.bool_]]
"""A body, and which of its words its answers have."""

FOLDS = 4
_TABLE = 2**18
# A table's rows: the word, the pair that it ends, its neighbours, and the pair before them.
_VIEWS = 6
_PAIR, _HEADING = 1, 5
_HEADING_REACH = 40
# An entry is drawn to the mean as if by this many average cases.
_SHRINKAGE = np.array([5, 10, 30, 30, 20, 20], dtype=np.float32)[:, None]
_MAX_COUNTED_ROWS = 20_000
_MAX_FITTED_WORDS = 100_000
_MISSES_KEPT = 0.2

_MIN_WORDS, _MAX_WORDS = 6, 40


@dataclass(frozen=True)
class Salience:
    lifts: Floats
    """For each view and hash, the log of its rate over the mean rate."""
    familiarity: Floats
    """For words and for pairs, the log of how often the training bodies have each."""
    layers: Sequence[Floats]
    """The perceptron's weights, each with its biases as a last row."""

    def __call__(self, body: HashedTokens) -> Floats:
        hidden, output = self.layers
        units = np.maximum(self._features(body).T @ hidden[:-1] + hidden[-1], 0)
        logits = (units @ output[:-1] + output[-1])[:, 0]
        return np.where(body.shapes > Shape.GLUE, (1 + np.tanh(logits / 2)) / 2, 0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = ("lifts", "familiarity", "hidden", "output")
        return dict(zip(names, (self.lifts, self.familiarity, *self.layers), strict=True))

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Salience":
        return cls(arrays["lifts"], arrays["familiarity"], [arrays["hidden"], arrays["output"]])

    def _features(self, body: HashedTokens) -> Floats:
        views, length = _views(body), len(body)
        lifts, seen = self.lifts.take(views), self.familiarity.take(views[:2])
        positions = np.arange(length)
        named = np.where(body.shapes > Shape.GLUE, lifts[0], 0)
        # What the word's other mentions stand next to says as much as this one's neighbours.
        setting = np.bincount(body.firsts, lifts[2:5].sum(axis=0))[body.firsts]
        rows = [
            *lifts[:_HEADING],
            *(seen / 4),
            _mean_over(lifts[_HEADING], -10, 0),
            _mean_over(lifts[_HEADING], -60, 0),
            _mean_over(named, -2, 3),
            _mean_over(seen[_PAIR], -10, 10) / 4,
            setting / np.sqrt(body.repeats) / 2,
            np.log(body.repeats),
            np.log1p(positions) / 3,
            np.log1p(body.firsts) / 3,
            positions / length,
            body.shapes == Shape.CAPITAL,
            body.shapes == Shape.UPPER,
        ]
        return np.array(rows, dtype=np.float32)


def fit_salience(
    example: Callable[[int], SalienceExample], folds: NDArray[np.integer], rows: NDArray[np.integer]
) -> tuple[Salience, list[Salience]]:
    """One for new postings, and for each fold one whose tables never saw that fold's rows.

    `rows` are those that have an answer to learn from.
    """
    random = np.random.default_rng(0)
    rows = random.permutation(rows)[:_MAX_COUNTED_ROWS]
    counts = [_count(map(example, rows[folds[rows] == fold])) for fold in range(FOLDS)]
    total = np.sum(counts, axis=0)
    tables = [Salience(*_tables(total - own), []) for own in counts]

    features, answers = [], []
    for row in rows:
        body, hits = example(row)
        kept = (body.shapes > Shape.GLUE) & (hits | (random.random(len(body)) < _MISSES_KEPT))
        features.append(tables[folds[row]]._features(body).T[kept])
        answers += hits[kept].tolist()
        if len(answers) > _MAX_FITTED_WORDS:
            break
    layers = _fit_perceptron(np.concatenate(features), answers)
    by_fold = [Salience(fold.lifts, fold.familiarity, layers) for fold in tables]
    return Salience(*_tables(total), layers), by_fold


def _views(body: HashedTokens) -> NDArray[np.int64]:
    """Each word's place in each table, when the tables are laid end to end."""
    edged = np.concatenate([[0, 0], body.hashes, [0]])
    pairs = pair_hashes(edged)
    views = np.array([body.hashes, pairs[1:-1], edged[1:-2], edged[3:], pairs[:-2], pairs[1:-1]])
    views &= _TABLE - 1
    views += np.arange(_VIEWS)[:, None] * _TABLE
    return views


def _count(examples: Iterable[SalienceExample]) -> Floats:
    """Cases, and hits among them, for each view and hash."""
    counts = np.zeros((2, _VIEWS * _TABLE), dtype=np.float32)
    for body, hits in examples:
        views = _views(body)
        amounts = np.empty((2, *views.shape), dtype=np.float32)
        amounts[0], amounts[1] = body.shapes > Shape.GLUE, hits
        amounts[0, _HEADING], amounts[1, _HEADING] = 1, _mean_over(hits, 0, _HEADING_REACH)
        for table, amount in zip(counts, amounts, strict=True):
            np.add.at(table, views.ravel(), amount.ravel())
    return counts.reshape(2, _VIEWS, _TABLE)


def _tables(counts: Floats) -> tuple[Floats, Floats]:
    cases, hits = np.maximum(counts, 0)
    mean = (hits.sum(axis=1, keepdims=True) + 1) / (cases.sum(axis=1, keepdims=True) + 2)
    lifts = np.log((hits / mean + _SHRINKAGE) / (cases + _SHRINKAGE))
    return lifts, np.log1p(cases[[0, _HEADING]])


def _mean_over(values: NDArray[Any], start: int, stop: int) -> NDArray[np.float64]:
    """From `start` words after each word to before `stop`, with zeros past the ends."""
    sums = np.concatenate([np.zeros(1 - start), values, np.zeros(stop)]).cumsum()
    width = stop - start
    means: NDArray[np.float64] = (sums[width : width + len(values)] - sums[: len(values)]) / width
    return means


def _fit_perceptron(features: Floats, answers: list[bool]) -> list[Floats]:
    from sklearn.neural_network import MLPClassifier  # slow to import, and prediction needs none

    # One made-up case of each kind, for data in which no answer, or every word, is in its body.
    features = np.concatenate([features, np.zeros((2, features.shape[1]), dtype=np.float32)])
    steps_per_pass = -(-len(features) // 256)
    perceptron = MLPClassifier(
        [24],
        batch_size=256,
        learning_rate_init=0.005,
        max_iter=-(-1500 // steps_per_pass),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):  # that it stopped when it was told to
        perceptron.fit(features, [*answers, False, True])
    perceptron.intercepts_[-1] += np.log(_MISSES_KEPT)
    parts = zip(perceptron.coefs_, perceptron.intercepts_, strict=True)
    return [np.ascontiguousarray(np.vstack(layer), np.float32) for layer in parts]


def select_words(body: HashedTokens, salience: Floats, limit: int) -> NDArray[np.int64]:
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


def _edges(body: HashedTokens, longest: int) -> list[int]:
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
