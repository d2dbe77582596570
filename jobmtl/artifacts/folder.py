"""A model folder, on a disk or in a bucket: safetensors and JSON, with checksums. No pickles."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from jobmtl.config.loading import StoredConfig
from jobmtl.errors import ModelError
from jobmtl.evaluation.verdicts import Verdict
from jobmtl.schema import Task
from jobmtl.storage import StoragePath

FORMAT_VERSION = 2
"""Of model folders and run folders alike. docs/formats.md says what each version changed."""

MANIFEST = "manifest.json"


class Manifest(BaseModel):
    """`manifest.json`: what a model is, and which files its folder must hold."""

    format_version: int = FORMAT_VERSION
    name: str = Field(pattern=r"^\w[\w.-]*$")
    """The model's name, and its folder's in the store."""
    created: datetime
    tasks: list[Task]
    labels: list[str]
    config: StoredConfig
    """The settings as resolved: language, embedding size and precision are the ones used."""
    dictionary: str | None
    """The identity of the MeCab dictionary; None for English."""
    vector_coverage: float
    best_epoch: int
    trained_on_sample: bool
    rows: dict[str, int]
    scores: dict[str, dict[str, float]]
    """The scores on the `valid` rows, and on the `test` rows if there were any."""
    counts: dict[str, dict[str, int]] = {}
    """The rows that each of those scores covers. Format 1 has neither these nor verdicts."""
    verdicts: dict[Task, Verdict] = {}
    files: dict[str, str] = {}
    """Every other file of the folder, with its SHA-256."""


class ModelFolder:
    def __init__(self, path: StoragePath) -> None:
        self.path = path

    @classmethod
    def write(
        cls, path: StoragePath, manifest: Manifest, files: Mapping[str, bytes]
    ) -> "ModelFolder":
        """The manifest goes last, so a folder that has one is complete."""
        for name, content in files.items():
            (path / name).write(content)
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        described = manifest.model_copy(update={"files": checksums})
        (path / MANIFEST).write(described.model_dump_json(indent=2).encode())
        return cls(path)

    @cached_property
    def manifest(self) -> Manifest:
        try:
            fields = json.loads((self.path / MANIFEST).read())
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelError(f"{self.path} was saved by a newer jobmtl. Upgrade to load it.")
            return Manifest.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise self.damaged(f"{MANIFEST} can't be read") from None

    def read(self, name: str) -> bytes:
        try:
            content = (self.path / name).read()
        except OSError:
            raise self.damaged(f"{name} is missing") from None
        if hashlib.sha256(content).hexdigest() != self.manifest.files.get(name):
            raise self.damaged(f"{name} isn't as it was saved")
        return content

    def read_all(self) -> dict[str, bytes]:
        # A crafted manifest must not make a copy of the folder write outside its destination.
        if any(Path(name).name != name for name in self.manifest.files):
            raise self.damaged(f"{MANIFEST} names a file outside the folder")
        return {name: self.read(name) for name in self.manifest.files}

    def damaged(self, cause: str) -> ModelError:
        return ModelError(
            f"The model in {self.path} is damaged: {cause}. "
            "Copy the whole folder again, or train a new model."
        )


class ModelCopy(ModelFolder):
    """A model held in memory, to send to a node that can't reach its folder."""

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder.path)
        self.manifest = folder.manifest
        self._files = folder.read_all()

    def read(self, name: str) -> bytes:
        return self._files[name]
