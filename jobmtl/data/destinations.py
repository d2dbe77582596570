"""Where a result goes: checked before the slow work, and written whole or not at all."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from jobmtl.data.place import Place
from jobmtl.errors import DataError


def write_page(page: str, place: Place) -> None:
    with whole_file(place) as partial:
        # A file's name may hold bytes that are no text.
        partial.write_text(page, encoding="utf-8", errors="replace")


def checked_destination(location: str, suffixes: Sequence[str], source: str | None) -> Place:
    """The suffix keeps a slip from replacing another kind of file."""
    place = Place.at(location)
    with _explained(place):
        if source and _is_same_file(place, Place.at(source)):
            raise DataError(f"{place} would replace the input. Give another name.")
        if place.is_folder():
            raise DataError(f"{place} is a folder. Name a file in it.")
        if not place.name.lower().endswith(tuple(suffixes)):
            raise DataError(
                f"Can't write the format of {place}. End its name with {' or '.join(suffixes)}."
            )
        probe = replace(place, path=f"{place.path.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial")
        probe.write(b"")
        probe.remove()
    return place


@contextmanager
def whole_file(place: Place) -> Iterator[Path]:
    """A file to write, which appears at `place` unless something fails."""
    with _explained(place), place.writing() as partial:
        yield partial


@contextmanager
def _explained(place: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't write {place}: {cause}. Choose another place.") from None


def _is_same_file(one: Place, other: Place) -> bool:
    if one.is_local and other.is_local and one.exists() and other.exists():
        return Path(one.path).samefile(other.path)
    return one == other
