"""A text as two arrays, for statistics that need no vocabulary."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.words import PAUSE, key_of

Hashes = NDArray[np.int64]

_STOPS = {*"。!?.;•", PAUSE}
_HIRAGANA = re.compile("[\u3041-\u309f]{1,3}")
_ENGLISH_GLUE = re.compile(
    "an?|and|are|as|at|be|by|for|from|in|into|is|of|on|or|our|s|the|to|us|we|with|your?"
)


class Shape(IntEnum):
    STOP = 0
    """Ends a sentence or a line."""
    GLUE = 1
    """A mark, a particle or the like, which names nothing."""
    PLAIN = 2
    CAPITAL = 3
    UPPER = 4


@lru_cache(maxsize=2**18)
def is_content(key: str) -> bool:
    """Whether the word can name something."""
    return key.isalnum() and not (_HIRAGANA.fullmatch(key) or _ENGLISH_GLUE.fullmatch(key))


def content_of(keys: Sequence[str]) -> frozenset[str]:
    """All the words, if none names anything."""
    return frozenset(filter(is_content, keys)) or frozenset(keys)


@lru_cache(maxsize=2**18)
def _code(spelling: str) -> int:
    # Model folders hold tables under these hashes: changing them needs a new format version.
    key = key_of(spelling)
    if not is_content(key):
        shape = Shape.STOP if key in _STOPS else Shape.GLUE
    else:
        shape = Shape.UPPER if spelling.isupper() else Shape(Shape.PLAIN + spelling[0].isupper())
    return zlib.crc32(key.encode()) << 8 | shape


@dataclass(frozen=True)
class HashedTokens:
    hashes: Hashes
    """Of each word's key, in 32 bits."""
    shapes: NDArray[np.int64]

    @classmethod
    def of(cls, spellings: Sequence[str]) -> "HashedTokens":
        codes = np.fromiter(map(_code, spellings), np.int64, len(spellings))
        return cls(codes >> 8, codes & 0xFF)

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, positions: NDArray[np.integer] | slice) -> "HashedTokens":
        return HashedTokens(self.hashes[positions], self.shapes[positions])

    @cached_property
    def firsts(self) -> NDArray[np.int64]:
        """Where each word first stands."""
        # One plain sort, of each hash with its position, is several times as quick as `np.unique`.
        ordered = np.sort(self.hashes << 24 | np.arange(len(self)))
        positions, is_first = ordered & 0xFFFFFF, np.diff(ordered >> 24, prepend=-1) > 0
        firsts = np.empty_like(positions)
        firsts[positions] = positions[is_first][is_first.cumsum() - 1]
        return firsts

    @cached_property
    def repeats(self) -> NDArray[np.int64]:
        """How often the text has each of its words."""
        return np.bincount(self.firsts)[self.firsts]


def pair_hashes(hashes: Hashes) -> Hashes:
    """One for each two words in a row."""
    return (hashes[:-1] * 1_000_003 + (hashes[1:] >> 5) + hashes[1:] * 31 + 1) & 0xFFFFFFFF
