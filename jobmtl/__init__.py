"""A category, a job title and a headline for a job posting, from one multitask model."""

import os
from typing import TYPE_CHECKING

from jobmtl.client import Client
from jobmtl.errors import JobmtlError
from jobmtl.schema import Prediction

if TYPE_CHECKING:
    from jobmtl.inference.predictor import Predictor

__all__ = ["Client", "JobmtlError", "Prediction", "load"]


def load(model: str | os.PathLike[str]) -> "Predictor":
    """Open a run folder, a model folder, or a model in the store by its name."""
    # Imported here, so that a program that only needs the client never loads torch.
    from jobmtl.artifacts.predictors import load_predictor
    from jobmtl.artifacts.store import find_model

    return load_predictor(find_model(model))
