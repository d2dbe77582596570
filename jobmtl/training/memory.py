"""About how much memory a worker needs, found by watching a forward pass over a few rows."""

import numpy as np
import torch
from torch import Tensor

from jobmtl.config import Config
from jobmtl.training.prepare import Prepared

# Python, torch, Ray and the dictionary.
_PROCESS_BYTES = 800 * 2**20
# A weight, its gradient, Adam's two moments, the average and the best; then a checkpoint of five
# of those, as tensors' bytes, as one file and in the object store.
_COPIES_OF_A_WEIGHT = 6 + 3 * 5
# The backward pass, and what the allocator holds on to.
_COPIES_OF_AN_ACTIVATION = 3
_ROWS_TRIED = 2


def worker_bytes(prepared: Prepared, config: Config) -> int:
    network = prepared.new_network(config).train()
    weights = {p.untyped_storage().data_ptr(): p for p in network.parameters()}
    saved: dict[int, Tensor] = {}

    def note(tensor: Tensor) -> Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.detach()
        return tensor.detach()

    examples = prepared.examples
    rows = np.arange(len(examples))
    lengths = sum(ids.lengths(rows) for ids in (examples.tokens, *examples.targets.values()))
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        network(examples.batch(np.argsort(lengths)[-_ROWS_TRIED:]))
    activations = sum(t.untyped_storage().nbytes() for at, t in saved.items() if at not in weights)
    return (
        _PROCESS_BYTES
        + sum(p.nbytes * (_COPIES_OF_A_WEIGHT if p.requires_grad else 2) for p in weights.values())
        + activations * _COPIES_OF_AN_ACTIVATION * config.train.batch_size // _ROWS_TRIED
    )
