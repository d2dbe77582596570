"""A file's bytes, gzipped or not, and its text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, TextIO

import charset_normalizer

from jobmtl.data.place import Place
from jobmtl.errors import DataError

_SAMPLE_BYTES = 2**20
_ENCODINGS = ["utf_8", "cp932", "euc_jp", "cp1252"]


@contextmanager
def opened(place: Place) -> Iterator[BinaryIO]:
    try:
        unpack: Any = gzip.open if place.name.lower().endswith(".gz") else io.BufferedReader
        with place.open() as raw, unpack(raw) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DataError(f"{place} isn't a whole gzip file. Copy or compress it again.") from None
    except UnicodeError:
        raise DataError(f"{place} isn't UTF-8, CP932 or UTF-16 text. Save it as UTF-8.") from None
    except OSError as error:
        cause = (error.strerror or str(error)).rstrip(".")
        raise DataError(f"Can't read {place}: {cause}. Check the path.") from None


@dataclass(frozen=True)
class TextFile:
    place: Place
    encoding: str

    @classmethod
    def at(cls, place: Place) -> "TextFile":
        """The first lines that aren't all ASCII tell the encoding."""
        with opened(place) as stream:
            blocks = iter(lambda: b"".join(stream.readlines(_SAMPLE_BYTES)), b"")
            sample = next((block for block in blocks if not block.isascii()), b"")
        # Its lines end in the middle of a character, so the library would refuse the sample.
        if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return cls(place, "utf_16")
        fits = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
        names = [fit.encoding for fit in fits]
        # UTF-8 first, since a short UTF-8 file can look more like CP932 than it does itself.
        return cls(place, names[0] if names and "utf_8" not in names else "utf_8_sig")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        with opened(self.place) as stream:
            yield io.TextIOWrapper(stream, self.encoding, newline="")
