"""Where a report goes: checked before the slow work, and written whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jobmtl.errors import SettingsError


def check_destination(path: Path, data: Path) -> None:
    with _beside(path) as partial:
        if path.exists() and data.exists() and path.samefile(data):
            raise SettingsError(f"--report would replace the input, {data}. Give another name.")
        if path.is_dir():
            raise SettingsError(f"{path} is a folder. Name a file, like {path / 'report.html'}.")
        # This also keeps a slip from replacing a model's or another data file.
        if path.suffix.lower() not in (".html", ".htm"):
            raise SettingsError(f"The report is a web page. End its name, {path}, with .html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()


def write_whole(path: Path, page: str) -> None:
    with _beside(path) as partial:
        # A file's name may hold bytes that are no text.
        partial.write_text(page, encoding="utf-8", errors="replace")
        partial.replace(path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A name for a temporary file on the same disk."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        yield partial
    except OSError as error:
        raise SettingsError(
            f"Can't write {path}: {error.strerror}. Choose another place."
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()
