"""A category, a job title and a headline for a job posting, from one multitask model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from jobmtl.errors import JobmtlError

if TYPE_CHECKING:
    from jobmtl.client import AsyncClient, Client
    from jobmtl.inference.predictor import Predictor
    from jobmtl.pipeline.evaluate import evaluate
    from jobmtl.pipeline.label import label
    from jobmtl.pipeline.train import train
    from jobmtl.pipeline.tune import tune
    from jobmtl.schema import Posting, Prediction, Review

__all__ = ["AsyncClient", "Client", "JobmtlError", "Posting", "Prediction", "Review"]
__all__ += ["evaluate", "label", "load", "train", "tune"]

# Imported on first use, so that the client never loads torch, nor a model httpx.
_LAZY = {
    "AsyncClient": "jobmtl.client",
    "Client": "jobmtl.client",
    "Posting": "jobmtl.schema",
    "Prediction": "jobmtl.schema",
    "Review": "jobmtl.schema",
    "evaluate": "jobmtl.pipeline.evaluate",
    "label": "jobmtl.pipeline.label",
    "train": "jobmtl.pipeline.train",
    "tune": "jobmtl.pipeline.tune",
}


def load(model: str | os.PathLike[str]) -> "Predictor":
    """Open a run folder, a model folder, or a model in the store by its name."""
    from jobmtl.artifacts.serialization import load_predictor
    from jobmtl.artifacts.store import find_model

    return load_predictor(find_model(model))


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'jobmtl' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
