"""Salience, the chance that a body word is in the headline or phrase, and passage selection by it.

Hashed count tables give that hit rate for a word, for its neighbours, and for the text after a
bigram, which learns a board's headings and boilerplate. A small perceptron combines them.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.hashing import HashedTokens, Shape, pair_hashes

Floats = NDArray[np.float32]
SalienceExample = tuple[HashedTokens, NDArray[np.bool_]]
"""A body, and its hits: which of its words are in its headline or phrase."""

FOLDS = 4
_TABLE_SIZE, _TABLES = 2**18, 6
# What each table is keyed by. `_BIGRAM` is the one that ends at the word, and `_PREVIOUS_BIGRAM`
# ends just before it. `_HEADING` has `_BIGRAM`'s key, but counts hits in the words that follow.
_WORD, _BIGRAM, _PREVIOUS_WORD, _NEXT_WORD, _PREVIOUS_BIGRAM, _HEADING = range(_TABLES)
_HEADING_REACH = 40
# Each table's rates are smoothed towards its mean by this many pseudo-counts.
_SMOOTHING = np.array([5, 10, 30, 30, 20, 20], dtype=np.float32)[:, None]
_MAX_COUNTED_ROWS = 20_000
_MAX_FITTED_WORDS = 100_000
_NEGATIVE_SAMPLE_RATE = 0.2
_MIN_PASSAGE_WORDS, _MAX_PASSAGE_WORDS = 6, 40


@dataclass(frozen=True)
class Salience:
    log_ratios: Floats
    """For each table and hash, log(hit rate / the table's mean hit rate)."""
    log_counts: Floats
    """For each word hash and bigram hash, log(1 + its count in the training bodies)."""
    layers: Sequence[Floats]
    """The perceptron's weights, each with its biases as a last row."""

    def __call__(self, body: HashedTokens) -> Floats:
        hidden, output = self.layers
        units = np.maximum(self._features(body).T @ hidden[:-1] + hidden[-1], 0)
        logits = (units @ output[:-1] + output[-1])[:, 0]
        return np.where(body.shapes > Shape.FUNCTION_WORD, (1 + np.tanh(logits / 2)) / 2, 0)

    def _features(self, body: HashedTokens) -> Floats:
        """The perceptron's inputs, one row for each feature. Saved models depend on their order."""
        indices, positions = _table_indices(body), np.arange(len(body))
        word, bigram, previous_word, next_word, previous_bigram, heading = self.log_ratios.take(
            indices
        )
        word_count, bigram_count = self.log_counts.take(indices[: _BIGRAM + 1])
        # The neighbours of a word's other mentions say as much as this mention's, so sum them all.
        context = np.bincount(body.first_positions, previous_word + next_word + previous_bigram)[
            body.first_positions
        ]
        rows = [
            *(word, bigram, previous_word, next_word, previous_bigram),
            *(word_count / 4, bigram_count / 4),
            _mean_over(heading, -10, 0),
            _mean_over(heading, -60, 0),
            _mean_over(np.where(body.shapes > Shape.FUNCTION_WORD, word, 0), -2, 3),
            _mean_over(bigram_count, -10, 10) / 4,
            context / np.sqrt(body.repeats) / 2,
            np.log(body.repeats),
            np.log1p(positions) / 3,
            np.log1p(body.first_positions) / 3,
            positions / len(body),
            body.shapes == Shape.CAPITAL,
            body.shapes == Shape.UPPER,
        ]
        return np.array(rows, dtype=np.float32)


def fit_salience(
    example: Callable[[int], SalienceExample], folds: NDArray[np.integer], rows: NDArray[np.integer]
) -> tuple[Salience, list[Salience]]:
    """Fit a model for new postings, and for each fold one whose tables never saw that fold's rows.

    `rows` are the training rows that have a headline or a phrase.
    """
    random = np.random.default_rng(0)
    rows = random.permutation(rows)[:_MAX_COUNTED_ROWS]
    counts = [_count(map(example, rows[folds[rows] == fold])) for fold in range(FOLDS)]
    total = np.sum(counts, axis=0)
    out_of_fold = [Salience(*_tables(total - fold_counts), layers=[]) for fold_counts in counts]

    features, labels = [], []
    for row in rows:
        body, hits = example(row)
        sampled = random.random(len(body)) < _NEGATIVE_SAMPLE_RATE
        kept = (body.shapes > Shape.FUNCTION_WORD) & (hits | sampled)
        features.append(out_of_fold[folds[row]]._features(body).T[kept])
        labels += hits[kept].tolist()
        if len(labels) > _MAX_FITTED_WORDS:
            break
    layers = _fit_perceptron(np.concatenate(features), labels)
    return Salience(*_tables(total), layers), [replace(fold, layers=layers) for fold in out_of_fold]


def _table_indices(body: HashedTokens) -> NDArray[np.int64]:
    """Each word's index in each table, from `_WORD` to `_HEADING`, with the tables concatenated."""
    padded = np.concatenate([[0, 0], body.hashes, [0]])
    pairs = pair_hashes(padded)
    bigram, previous_bigram = pairs[1:-1], pairs[:-2]
    indices = np.array([body.hashes, bigram, padded[1:-2], padded[3:], previous_bigram, bigram])
    indices &= _TABLE_SIZE - 1
    indices += np.arange(_TABLES)[:, None] * _TABLE_SIZE
    return indices


def _count(examples: Iterable[SalienceExample]) -> Floats:
    """Occurrences, and the hits among them, for each table and hash."""
    counts = np.zeros((2, _TABLES * _TABLE_SIZE), dtype=np.float32)
    for body, hits in examples:
        indices = _table_indices(body)
        seen, hit = np.empty((2, *indices.shape), dtype=np.float32)
        seen[:], hit[:] = body.shapes > Shape.FUNCTION_WORD, hits
        seen[_HEADING], hit[_HEADING] = 1, _mean_over(hits, 0, _HEADING_REACH)
        for table, amount in zip(counts, (seen, hit), strict=True):
            np.add.at(table, indices.ravel(), amount.ravel())
    return counts.reshape(2, _TABLES, _TABLE_SIZE)


def _tables(counts: Floats) -> tuple[Floats, Floats]:
    seen, hits = np.maximum(counts, 0)
    mean = (hits.sum(axis=1, keepdims=True) + 1) / (seen.sum(axis=1, keepdims=True) + 2)
    log_ratios = np.log((hits / mean + _SMOOTHING) / (seen + _SMOOTHING))
    return log_ratios, np.log1p(seen[[_WORD, _HEADING]])


def _mean_over(values: NDArray[Any], start: int, stop: int) -> NDArray[np.float64]:
    """For each position i, the mean of `values[i + start : i + stop]`, padded with zeros."""
    sums = np.concatenate([np.zeros(1 - start), values, np.zeros(stop)]).cumsum()
    width = stop - start
    means: NDArray[np.float64] = (sums[width : width + len(values)] - sums[: len(values)]) / width
    return means


def _fit_perceptron(features: Floats, labels: list[bool]) -> list[Floats]:
    from sklearn.neural_network import MLPClassifier  # slow to import, and prediction needs none

    # Add a dummy example of each class, for data in which no word, or every word, is a hit.
    features = np.concatenate([features, np.zeros((2, features.shape[1]), dtype=np.float32)])
    steps_per_epoch = math.ceil(len(features) / 256)
    perceptron = MLPClassifier(
        [24],
        batch_size=256,
        learning_rate_init=0.005,
        max_iter=math.ceil(1500 / steps_per_epoch),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):  # it warns on reaching `max_iter`
        perceptron.fit(features, [*labels, False, True])
    perceptron.intercepts_[-1] += np.log(
        _NEGATIVE_SAMPLE_RATE
    )  # corrects the log-odds for the sampling
    parts = zip(perceptron.coefs_, perceptron.intercepts_, strict=True)
    return [np.ascontiguousarray(np.vstack(layer), np.float32) for layer in parts]


def select_words(body: HashedTokens, salience: Floats, limit: int) -> NDArray[np.int64]:
    """The word positions of the passages with the highest mean salience, in the body's order."""
    if len(body) <= limit:
        return np.arange(len(body))
    edges = np.array(_passage_edges(body, min(_MAX_PASSAGE_WORDS, limit)))
    lengths = np.diff(edges)
    # A word that is repeated all over needs only a few of its mentions read.
    scores = np.add.reduceat(salience / body.repeats, edges[:-1]) / lengths
    order = np.argsort(-scores, kind="stable")
    chosen = np.zeros(len(lengths), dtype=bool)
    chosen[order[lengths[order].cumsum() <= limit]] = True
    return np.repeat(chosen, lengths).nonzero()[0]


def _passage_edges(body: HashedTokens, longest: int) -> list[int]:
    """Passages are sentences or lines. Short ones join the next, and long ones are divided."""
    ends = [0]
    for end in ((body.shapes[:-1] == Shape.STOP).nonzero()[0] + 1).tolist():
        if end - ends[-1] >= _MIN_PASSAGE_WORDS:
            ends.append(end)
    edges = [0]
    for start, end in pairwise([*ends, len(body)]):
        parts = math.ceil((end - start) / longest)
        edges += [start + (end - start) * part // parts for part in range(1, parts + 1)]
    return edges
