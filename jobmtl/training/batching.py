"""Length-bucketed batches and their shards. Workers derive the same ones without communicating."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from jobmtl.model.inputs import Examples, Rows
from jobmtl.schema import TEXT_TASKS
from jobmtl.training.step import ProcessGroup, Shard

# Rows are sorted by length within this many batches: little padding, but still well shuffled.
_BATCHES_PER_BUCKET = 20


def epoch_batches(examples: Examples, size: int, seed: int, epoch: int) -> list[Rows]:
    """Every row once, in global batches of `size`. One batch may be short."""
    random = np.random.default_rng([seed, epoch])
    batches = []
    for bucket in _chunks(random.permutation(len(examples)), size * _BATCHES_PER_BUCKET):
        # Sort by padded body length, then by target length, since many bodies fill the limit.
        targets = [ids.lengths(bucket) for t, ids in examples.targets.items() if t in TEXT_TASKS]
        widths = np.ceil(examples.tokens.lengths(bucket) / examples.token_step)
        batches += _chunks(bucket[np.lexsort([*targets, widths])], size)
    return [batches[index] for index in random.permutation(len(batches))]


def shard_of(examples: Examples, rows: Rows, group: ProcessGroup) -> Shard:
    local_rows, weight = rows[group.rank :: group.size], 1
    if len(local_rows) == 0:
        # DDP needs every worker in every step, so this one runs a row with zero weight.
        local_rows, weight = rows[:1], 0
    batch = examples.batch(local_rows)
    counts = {task: int(targets.lengths(rows).sum()) for task, targets in examples.targets.items()}
    scales = {task: weight / max(count, 1) for task, count in counts.items()}
    weights = {task: torch.from_numpy(own[local_rows]) for task, own in examples.weights.items()}
    return Shard(batch.pinned() if group.device.type == "cuda" else batch, scales, weights)


def prefetched_shards(
    examples: Examples, batches: Sequence[Rows], group: ProcessGroup
) -> Iterator[Shard]:
    """A thread builds each shard while the one before it trains."""
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(shard_of, examples, batches[0], group)
        for rows in batches[1:]:
            ready, pending = pending.result(), thread.submit(shard_of, examples, rows, group)
            yield ready
        yield pending.result()


def _chunks(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
