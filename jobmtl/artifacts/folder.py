"""A model folder, on a disk or in a bucket: safetensors and JSON, with checksums. No pickles."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pyarrow import fs

from jobmtl.artifacts.manifest import FORMAT_VERSION, Manifest
from jobmtl.errors import ModelError

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Place:
    """A path on one of pyarrow's file systems."""

    filesystem: fs.FileSystem
    path: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> "Place":
        if "://" in str(location):
            return cls(*fs.FileSystem.from_uri(str(location)))
        return cls(fs.LocalFileSystem(), Path(location).expanduser().absolute().as_posix())

    def __truediv__(self, name: str) -> "Place":
        return Place(self.filesystem, f"{self.path.rstrip('/')}/{name}")

    def __str__(self) -> str:
        return self.path if self.is_local else f"{self.filesystem.type_name}://{self.path}"

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def exists(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound)

    def names(self) -> list[str]:
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(info.base_name for info in found)

    def read(self) -> bytes:
        with self.filesystem.open_input_file(self.path) as stream:
            return bytes(stream.read())

    def write(self, content: bytes) -> None:
        """Readers see the whole file or none: a bucket puts it at once, a disk renames it."""
        self.filesystem.create_dir(self.path.rpartition("/")[0])
        target = f"{self.path}.{uuid.uuid4().hex}.partial" if self.is_local else self.path
        with self.filesystem.open_output_stream(target, compression=None) as stream:
            stream.write(content)
        if self.is_local:
            self.filesystem.move(target, self.path)

    def remove_folder(self) -> None:
        if self.exists():
            self.filesystem.delete_dir(self.path)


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
