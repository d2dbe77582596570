"""Tokens as arrays of hashes and word shapes, for statistics that need no vocabulary."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.caching import cached_property, word_cache
from jobmtl.text.names import is_word
from jobmtl.text.words import PAUSE, key_of

Hashes = NDArray[np.int64]

_SENTENCE_ENDS = {*"。!?.;•", PAUSE}
_SHORT_HIRAGANA = re.compile("[\u3041-\u309f]{1,3}")
_FUNCTION_WORD = re.compile(
    "an?|and|are|as|at|be|by|for|from|in|into|is|of|on|or|our|s|the|to|us|we|with|your?"
)


class Shape(IntEnum):
    STOP = 0
    """Ends a sentence or a line."""
    FUNCTION_WORD = 1
    """Other punctuation, or a function word. The shapes below are content words."""
    PLAIN = 2
    CAPITAL = 3
    UPPER = 4


@word_cache
def is_content(key: str) -> bool:
    """Whether a word is a content word: neither punctuation nor a function word."""
    return is_word(key) and not (_SHORT_HIRAGANA.fullmatch(key) or _FUNCTION_WORD.fullmatch(key))


def is_number(key: str) -> bool:
    return key[0].isdigit() or key.isnumeric()


def content_of(keys: Sequence[str]) -> frozenset[str]:
    """The content words, or all the words if there are none."""
    return frozenset(filter(is_content, keys)) or frozenset(keys)


@dataclass(frozen=True)
class HashedTokens:
    hashes: Hashes
    """The CRC-32 of each token's key."""
    shapes: NDArray[np.int64]

    @classmethod
    def of(cls, spellings: Sequence[str]) -> "HashedTokens":
        codes = np.fromiter(map(_hash_and_shape, spellings), np.int64, len(spellings))
        return cls(codes >> 8, codes & 0xFF)

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, positions: NDArray[np.integer] | slice) -> "HashedTokens":
        return HashedTokens(self.hashes[positions], self.shapes[positions])

    @cached_property
    def first_positions(self) -> NDArray[np.int64]:
        """For each token, the position of that word's first occurrence."""
        # Sorting hashes packed with their positions is several times as fast as `np.unique`.
        ordered = np.sort(self.hashes << 24 | np.arange(len(self)))
        positions, is_first = ordered & 0xFFFFFF, np.diff(ordered >> 24, prepend=-1) > 0
        firsts = np.empty_like(positions)
        firsts[positions] = positions[is_first][is_first.cumsum() - 1]
        return firsts

    @cached_property
    def repeats(self) -> NDArray[np.int64]:
        """For each token, how often that word occurs in the text."""
        return np.bincount(self.first_positions)[self.first_positions]


def pair_hashes(hashes: Hashes) -> Hashes:
    """A hash for each bigram."""
    return (hashes[:-1] * 1_000_003 + (hashes[1:] >> 5) + hashes[1:] * 31 + 1) & 0xFFFFFFFF


@word_cache
def _hash_and_shape(spelling: str) -> int:
    """Both packed into one int, so that `np.fromiter` reads a text in one pass."""
    # Model folders hold tables under these hashes: changing them needs a new format version.
    key = key_of(spelling)
    if not is_content(key):
        shape = Shape.STOP if key in _SENTENCE_ENDS else Shape.FUNCTION_WORD
    elif spelling.isupper():
        shape = Shape.UPPER
    else:
        shape = Shape.CAPITAL if spelling[0].isupper() else Shape.PLAIN
    return zlib.crc32(key.encode()) << 8 | shape
