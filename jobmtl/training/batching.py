"""Which rows make up each step. Every worker works this out alike, with no messages."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jobmtl.model.inputs import Examples, Rows
from jobmtl.schema import TEXT_TASKS
from jobmtl.training.step import ProcessGroup, Shard

# Rows are sorted by length within this many batches: little padding, but still well shuffled.
_BATCHES_PER_BUCKET = 20


def epoch_batches(examples: Examples, size: int, seed: int, epoch: int) -> list[Rows]:
    """Every row once, in batches of `size` for all workers together. One batch may be short."""
    random = np.random.default_rng([seed, epoch])
    batches = []
    for bucket in _cut(random.permutation(len(examples)), size * _BATCHES_PER_BUCKET):
        # Many bodies fill the limit, and among those the targets' lengths decide.
        targets = [ids.lengths(bucket) for t, ids in examples.targets.items() if t in TEXT_TASKS]
        widths = -(-examples.tokens.lengths(bucket) // examples.token_step)
        batches += _cut(bucket[np.lexsort([*targets, widths])], size)
    return [batches[index] for index in random.permutation(len(batches))]


def shard_of(examples: Examples, rows: Rows, group: ProcessGroup) -> Shard:
    own = rows[group.rank :: group.size]
    # A worker with no rows must still join the step, so it runs one that counts for nothing.
    batch = examples.batch(own if len(own) else rows[:1])
    scales = {
        task: bool(len(own)) / max(int(targets.lengths(rows).sum()), 1)
        for task, targets in examples.targets.items()
    }
    return Shard(batch.pinned() if group.device.type == "cuda" else batch, scales)


def prefetched_shards(
    examples: Examples, batches: Sequence[Rows], group: ProcessGroup
) -> Iterator[Shard]:
    """Each share is made while the one before it trains."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(shard_of, examples, batches[0], group)
        for rows in batches[1:]:
            ready, coming = coming.result(), thread.submit(shard_of, examples, rows, group)
            yield ready
        yield coming.result()


def _cut(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
