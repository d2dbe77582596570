"""Which rows make up each step. Every worker works this out alike, with no messages."""

import numpy as np

from jobmtl.model.examples import Examples, Rows

# Rows are sorted by length within this many batches: little padding, but still well shuffled.
_BATCHES_PER_BUCKET = 20


def epoch_batches(examples: Examples, size: int, seed: int, epoch: int) -> list[Rows]:
    """Every row once, in batches of `size` for all workers together. One batch may be short."""
    random = np.random.default_rng([seed, epoch])
    shuffled = random.permutation(len(examples))
    batches = []
    for bucket in _cut(shuffled, size * _BATCHES_PER_BUCKET):
        batches += _cut(bucket[np.argsort(examples.words.lengths(bucket), kind="stable")], size)
    return [batches[index] for index in random.permutation(len(batches))]


def _cut(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
