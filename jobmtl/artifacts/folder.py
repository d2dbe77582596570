"""A model folder, on a disk or in a bucket: safetensors and JSON, with checksums. No pickles."""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from jobmtl.artifacts.manifest import FORMAT_VERSION, Manifest
from jobmtl.data.place import Place
from jobmtl.errors import ModelError

MANIFEST = "manifest.json"


class ModelFolder:
    def __init__(self, place: Place) -> None:
        self.place = place

    @classmethod
    def write(cls, place: Place, manifest: Manifest, files: Mapping[str, bytes]) -> "ModelFolder":
        """The manifest goes last, so a folder that has one is complete."""
        for name, content in files.items():
            (place / name).write(content)
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        described = manifest.model_copy(update={"files": checksums})
        (place / MANIFEST).write(described.model_dump_json(indent=2).encode())
        return cls(place)

    @cached_property
    def manifest(self) -> Manifest:
        try:
            fields = json.loads((self.place / MANIFEST).read())
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelError(f"{self.place} was saved by a newer jobmtl. Upgrade to load it.")
            return Manifest.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise self.damaged(f"{MANIFEST} can't be read") from None

    def read(self, name: str) -> bytes:
        try:
            content = (self.place / name).read()
        except OSError:
            raise self.damaged(f"{name} is missing") from None
        if hashlib.sha256(content).hexdigest() != self.manifest.files.get(name):
            raise self.damaged(f"{name} isn't as it was saved")
        return content

    def read_all(self) -> dict[str, bytes]:
        # A folder from elsewhere must not make a copy of it reach outside its destination.
        if any(Path(name).name != name for name in self.manifest.files):
            raise self.damaged(f"{MANIFEST} names a file outside the folder")
        return {name: self.read(name) for name in self.manifest.files}

    def damaged(self, cause: str) -> ModelError:
        return ModelError(
            f"The model in {self.place} is damaged: {cause}. "
            "Copy the whole folder again, or train a new model."
        )


class ModelCopy(ModelFolder):
    """A model held in memory, to send to a node that can't reach its folder."""

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder.place)
        self.manifest = folder.manifest
        self._files = folder.read_all()

    def read(self, name: str) -> bytes:
        return self._files[name]
