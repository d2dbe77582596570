"""Estimate a worker's memory from the activations of a forward pass over the longest rows."""

import numpy as np
import torch
from torch import Tensor

from jobmtl.config import Config
from jobmtl.training.prepare import Prepared

# Python, torch, Ray and the dictionary.
_PROCESS_BYTES = 800 * 2**20
# Six in training: the weight, its gradient, Adam's two moments, the EMA and the best so far. A
# checkpoint has five of those, and is held three times: as bytes, as a file, in Ray's object store.
_COPIES_OF_A_WEIGHT = 6 + 3 * 5
# Allows for the backward pass, and for memory that the allocator keeps.
_COPIES_OF_AN_ACTIVATION = 3
_SAMPLE_ROWS = 2


def worker_bytes(prepared: Prepared, config: Config) -> int:
    network = prepared.new_network(config).train()
    weights = {p.untyped_storage().data_ptr(): p for p in network.parameters()}
    saved: dict[int, Tensor] = {}

    def record(tensor: Tensor) -> Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.detach()
        return tensor.detach()

    examples = prepared.examples
    rows = np.arange(len(examples))
    lengths = sum(ids.lengths(rows) for ids in (examples.tokens, *examples.targets.values()))
    with torch.autograd.graph.saved_tensors_hooks(record, lambda tensor: tensor):
        network(examples.batch(np.argsort(lengths)[-_SAMPLE_ROWS:]))
    activations = sum(saved[ptr].untyped_storage().nbytes() for ptr in saved if ptr not in weights)
    return (
        _PROCESS_BYTES
        + sum(p.nbytes * (_COPIES_OF_A_WEIGHT if p.requires_grad else 2) for p in weights.values())
        + activations * _COPIES_OF_AN_ACTIVATION * config.train.batch_size // _SAMPLE_ROWS
    )
