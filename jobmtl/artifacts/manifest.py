"""`manifest.json`: what a model is, and what its folder must hold."""

from datetime import datetime

from pydantic import BaseModel, Field

from jobmtl.config import Config
from jobmtl.schema import Task

FORMAT_VERSION = 1


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str = Field(pattern=r"^\w[\w.-]*$")
    """Also its folder's name in the store."""
    created: datetime
    tasks: list[Task]
    labels: list[str]
    config: Config
    """The settings as resolved: language, embedding size and precision are the ones used."""
    dictionary: str | None
    """The identity of the MeCab dictionary; None for English."""
    vector_coverage: float
    best_epoch: int
    trained_on_sample: bool
    rows: dict[str, int]
    scores: dict[str, dict[str, float]]
    """Under `valid`, and `test` if rows were held out for it."""
    files: dict[str, str] = {}
    """Every other file of the folder, with its SHA-256."""
