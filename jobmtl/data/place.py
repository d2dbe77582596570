"""Where a file or a folder is: on this machine's disk, or in a bucket."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import quote

from pyarrow import ArrowInvalid, fs

from jobmtl.errors import SettingsError

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Place:
    """A path on one of pyarrow's file systems."""

    filesystem: fs.FileSystem
    path: str
    shown: str = field(compare=False)
    """As the user named it, less any credentials."""

    @classmethod
    def at(cls, location: Location) -> "Place":
        scheme, is_uri, rest = (named := os.fspath(location)).partition("://")
        if not is_uri:
            return cls(fs.LocalFileSystem(), Path(named).expanduser().absolute().as_posix(), named)
        # A key is written as it is, spaces and kanji included, as for `aws s3`.
        host, slash, key = rest.partition("/")
        key, mark, query = key.partition("?")
        try:
            uri = f"{scheme}://{host}{slash}{quote(key)}{mark}{query}"
            filesystem, path = fs.FileSystem.from_uri(uri)
        except (ArrowInvalid, ImportError):
            raise SettingsError(
                f"Can't open a {scheme}:// address like that. Give a path, or s3://BUCKET/KEY."
            ) from None
        return cls(filesystem, path, f"{scheme}://{path}")

    def __truediv__(self, name: str) -> "Place":
        path, shown = (f"{parent.rstrip('/')}/{name}" for parent in (self.path, self.shown))
        return Place(self.filesystem, path, shown)

    def __str__(self) -> str:
        return self.shown

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    # On a disk these use Python's own calls, as pyarrow takes only names that are UTF-8.

    def exists(self) -> bool:
        return Path(self.path).exists() if self.is_local else not self._is(fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return Path(self.path).is_dir() if self.is_local else self._is(fs.FileType.Directory)

    def names(self) -> list[str]:
        if self.is_local:
            return sorted(path.name for path in Path(self.path).iterdir()) if self.exists() else []
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(info.base_name for info in found)

    def open(self) -> BinaryIO:
        if self.is_local:
            return Path(self.path).open("rb")
        return cast(BinaryIO, self.filesystem.open_input_file(self.path))

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def write(self, content: bytes) -> None:
        with self.writing() as partial:
            partial.write_bytes(content)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A local file to write. It appears here whole, or if something fails, not at all."""
        folder = Path(self.path).parent if self.is_local else Path(tempfile.gettempdir())
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f".{uuid.uuid4().hex}.partial"
        try:
            yield partial
            if self.is_local:
                partial.replace(self.path)
            else:
                fs.copy_files(str(partial), self.path, destination_filesystem=self.filesystem)
        finally:
            with suppress(OSError):
                partial.unlink()

    def remove(self) -> None:
        """A file, or a folder with all that it holds."""
        with suppress(FileNotFoundError):
            if self.is_local:
                (shutil.rmtree if self.is_folder() else os.unlink)(self.path)
            elif self.is_folder():
                self.filesystem.delete_dir(self.path)
            else:
                self.filesystem.delete_file(self.path)

    def _is(self, kind: fs.FileType) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type == kind)
