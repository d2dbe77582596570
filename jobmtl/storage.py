"""Paths on a local disk or in a bucket, atomic writes, and checks of output paths."""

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
    """The path for messages: as the user gave it, without any credentials."""

    @classmethod
    def at(cls, location: Location) -> "StoragePath":
        given = os.fspath(location)
        scheme, is_uri, rest = given.partition("://")
        if not is_uri:
            return cls(fs.LocalFileSystem(), Path(given).expanduser().absolute().as_posix(), given)
        # As with `aws s3`, users give object keys unescaped, spaces and kanji included.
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

    # Local paths use the standard library below, since pyarrow accepts only UTF-8 file names.

    def exists(self) -> bool:
        return Path(self.fs_path).exists() if self.is_local else not self._is(fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return Path(self.fs_path).is_dir() if self.is_local else self._is(fs.FileType.Directory)

    def names(self) -> list[str]:
        if self.is_local:
            paths = Path(self.fs_path).iterdir() if self.exists() else []
            return sorted(path.name for path in paths)
        infos = self.filesystem.get_file_info(fs.FileSelector(self.fs_path, allow_not_found=True))
        return sorted(info.base_name for info in infos)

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
        """Yield a local temporary file, which replaces this path only if the block succeeds."""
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
        """Delete a file, or a folder and its contents, if it exists."""
        with suppress(FileNotFoundError):
            if self.is_local:
                delete = shutil.rmtree if self.is_folder() else os.unlink
                delete(self.fs_path)
            elif self.is_folder():
                self.filesystem.delete_dir(self.fs_path)
            else:
                self.filesystem.delete_file(self.fs_path)

    def _is(self, file_type: fs.FileType) -> bool:
        return bool(self.filesystem.get_file_info(self.fs_path).type == file_type)


def write_page(page: str, path: StoragePath) -> None:
    with atomic_write(path) as partial:
        # A page may show a file name whose bytes aren't valid UTF-8.
        partial.write_text(page, encoding="utf-8", errors="replace")


def checked_destination(location: str, suffixes: Sequence[str], source: str | None) -> StoragePath:
    """A writable output path. Requiring a suffix stops a typo from overwriting other files."""
    path = StoragePath.at(location)
    with _as_data_error(path):
        if source and _is_same_file(path, StoragePath.at(source)):
            raise DataError(f"{path} would replace the input. Give another name.")
        if path.is_folder():
            raise DataError(f"{path} is a folder. Name a file in it.")
        if not path.name.lower().endswith(tuple(suffixes)):
            raise DataError(
                f"Can't write the format of {path}. End its name with {' or '.join(suffixes)}."
            )
        folder = path.fs_path.rpartition("/")[0]
        probe = replace(path, fs_path=f"{folder}/.{uuid.uuid4().hex}.partial")
        probe.write(b"")
        probe.remove()
    return path


@contextmanager
def atomic_write(path: StoragePath) -> Iterator[Path]:
    """`path.writing()`, with any `OSError` reported as a `DataError`."""
    with _as_data_error(path), path.writing() as partial:
        yield partial


@contextmanager
def _as_data_error(path: StoragePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't write {path}: {cause}. Choose another path.") from None


def _is_same_file(one: StoragePath, other: StoragePath) -> bool:
    if one.is_local and other.is_local and one.exists() and other.exists():
        return Path(one.fs_path).samefile(other.fs_path)
    return one == other
