"""Shared by the readers of each file format: row types, gzip and encoding detection."""

import codecs
import gzip
import io
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TextIO

import charset_normalizer

from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

Row = dict[str, Any]
NumberedRows = Iterator[tuple[int, Row | str]]
"""Each row's number in its file, then the row or the reason it can't be read."""

_SAMPLE_BYTES = 2**20
_ENCODINGS = ["utf_8", "cp932", "euc_jp", "cp1252"]


@dataclass(frozen=True)
class Source:
    rows: Callable[[], NumberedRows]
    """Reads the file anew each time."""
    notes: list[str] = field(default_factory=list)
    """Messages that tell the user which parts of the file were skipped."""
    types: dict[str, Any] = field(default_factory=dict)
    """The columns' Arrow types, if the file has any."""


@contextmanager
def opened(path: StoragePath) -> Iterator[BinaryIO]:
    try:
        unpack: Any = gzip.open if path.name.lower().endswith(".gz") else io.BufferedReader
        with path.open() as raw, unpack(raw) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{path} isn't a complete gzip file. Copy or compress it again.") from None
    except UnicodeError:
        raise DataError(f"{path} isn't UTF-8, CP932 or UTF-16 text. Save it as UTF-8.") from None
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't read {path}: {cause}. Check the path.") from None


@dataclass(frozen=True)
class TextFile:
    path: StoragePath
    encoding: str

    @classmethod
    def at(cls, path: StoragePath) -> "TextFile":
        """Detect the encoding from the first block of lines that isn't all ASCII."""
        with opened(path) as stream:
            blocks = iter(lambda: b"".join(stream.readlines(_SAMPLE_BYTES)), b"")
            sample = next((block for block in blocks if not block.isascii()), b"")
        # Splitting UTF-16 at a newline byte cuts a character, which the detector would reject.
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return cls(path, "utf_16")
        # No threshold, so that every encoding that decodes the sample is listed.
        fits = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
        names = [fit.encoding for fit in fits]
        # Prefer UTF-8 whenever it decodes, since a short UTF-8 file can score higher as CP932.
        return cls(path, names[0] if names and "utf_8" not in names else "utf_8_sig")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        with opened(self.path) as stream:
            yield io.TextIOWrapper(stream, self.encoding, newline="")
