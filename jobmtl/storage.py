"""Files and folders on a disk or in a bucket, and writes that happen whole or not at all."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import quote

from pyarrow import ArrowInvalid, fs

from jobmtl.errors import DataError, SettingsError

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class StoragePath:
    """A path on one of pyarrow's file systems."""

    filesystem: fs.FileSystem
    fs_path: str
    shown: str = field(compare=False)
    """As the user named it, less any credentials."""

    @classmethod
    def at(cls, location: Location) -> "StoragePath":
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

    def __truediv__(self, name: str) -> "StoragePath":
        path, shown = (f"{parent.rstrip('/')}/{name}" for parent in (self.fs_path, self.shown))
        return StoragePath(self.filesystem, path, shown)

    def __str__(self) -> str:
        return self.shown

    @property
    def name(self) -> str:
        return Path(self.fs_path).name

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    # On a disk these use Python's own calls, as pyarrow takes only names that are UTF-8.

    def exists(self) -> bool:
        return Path(self.fs_path).exists() if self.is_local else not self._is(fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return Path(self.fs_path).is_dir() if self.is_local else self._is(fs.FileType.Directory)

    def names(self) -> list[str]:
        if self.is_local:
            return (
                sorted(path.name for path in Path(self.fs_path).iterdir()) if self.exists() else []
            )
        found = self.filesystem.get_file_info(fs.FileSelector(self.fs_path, allow_not_found=True))
        return sorted(info.base_name for info in found)

    def open(self) -> BinaryIO:
        if self.is_local:
            return Path(self.fs_path).open("rb")
        return cast(BinaryIO, self.filesystem.open_input_file(self.fs_path))

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def write(self, content: bytes) -> None:
        with self.writing() as partial:
            partial.write_bytes(content)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A local file to write. It appears here whole, or if something fails, not at all."""
        folder = Path(self.fs_path).parent if self.is_local else Path(tempfile.gettempdir())
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f".{uuid.uuid4().hex}.partial"
        try:
            yield partial
            if self.is_local:
                partial.replace(self.fs_path)
            else:
                fs.copy_files(str(partial), self.fs_path, destination_filesystem=self.filesystem)
        finally:
            with suppress(OSError):
                partial.unlink()

    def remove(self) -> None:
        """A file, or a folder with all that it holds."""
        with suppress(FileNotFoundError):
            if self.is_local:
                (shutil.rmtree if self.is_folder() else os.unlink)(self.fs_path)
            elif self.is_folder():
                self.filesystem.delete_dir(self.fs_path)
            else:
                self.filesystem.delete_file(self.fs_path)

    def _is(self, kind: fs.FileType) -> bool:
        return bool(self.filesystem.get_file_info(self.fs_path).type == kind)


def write_page(page: str, path: StoragePath) -> None:
    with whole_file(path) as partial:
        # A file's name may hold bytes that are no text.
        partial.write_text(page, encoding="utf-8", errors="replace")


def checked_destination(location: str, suffixes: Sequence[str], source: str | None) -> StoragePath:
    """The suffix keeps a slip from replacing another kind of file."""
    path = StoragePath.at(location)
    with _explained(path):
        if source and _is_same_file(path, StoragePath.at(source)):
            raise DataError(f"{path} would replace the input. Give another name.")
        if path.is_folder():
            raise DataError(f"{path} is a folder. Name a file in it.")
        if not path.name.lower().endswith(tuple(suffixes)):
            raise DataError(
                f"Can't write the format of {path}. End its name with {' or '.join(suffixes)}."
            )
        probe = replace(
            path, fs_path=f"{path.fs_path.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial"
        )
        probe.write(b"")
        probe.remove()
    return path


@contextmanager
def whole_file(path: StoragePath) -> Iterator[Path]:
    """A file to write, which appears at `path` unless something fails."""
    with _explained(path), path.writing() as partial:
        yield partial


@contextmanager
def _explained(path: StoragePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't write {path}: {cause}. Choose another place.") from None


def _is_same_file(one: StoragePath, other: StoragePath) -> bool:
    if one.is_local and other.is_local and one.exists() and other.exists():
        return Path(one.fs_path).samefile(other.fs_path)
    return one == other
