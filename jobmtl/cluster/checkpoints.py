"""Weights in and out of Ray's checkpoints, and where those are kept during a run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import ray.train
import safetensors.torch

from jobmtl.artifacts.folder import Place
from jobmtl.artifacts.store import Store
from jobmtl.cluster.resources import Plan
from jobmtl.model.network import Weights
from jobmtl.training.run_folder import RunFolder

Checkpoint = TypeVar("Checkpoint", bound=ray.train.Checkpoint)

_WEIGHTS = "weights.safetensors"


@contextmanager
def as_checkpoint(weights: Weights, kind: type[Checkpoint]) -> Iterator[Checkpoint]:
    """Train and Tune each want their own `kind`."""
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as folder:
        safetensors.torch.save_file(weights, Path(folder, _WEIGHTS))
        yield kind(folder)


def checkpoint_weights(checkpoint: ray.train.Checkpoint) -> Weights:
    return safetensors.torch.load((Place(checkpoint.filesystem, checkpoint.path) / _WEIGHTS).read())


def checkpoint_place(run: RunFolder, plan: Plan) -> Place:
    """Every node must reach it: on a cluster the store's bucket, if there is one."""
    if plan.is_private or (store := Store().place).is_local:
        return Place.at(run.scratch)
    return store / "checkpoints" / uuid4().hex
