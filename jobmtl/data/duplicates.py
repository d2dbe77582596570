"""Near-duplicate postings, found by MinHash in time linear in the text.

A sketch is one-permutation MinHash over character shingles, keeping a byte for each bin. No text
can be read back from it, so a model folder can carry the sketches of its training rows.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jobmtl.schema import Posting

Sketches = NDArray[np.uint8]

# Model folders hold sketches: changing how they are made needs a new format version.
_SHINGLE_CHARS = 8
_BIN_BITS = 7
_BINS = 2**_BIN_BITS
_EMPTY = 0
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# The least Jaccard similarity of two near-duplicates' shingles.
_SIMILARITY = 0.7
_UNSET = np.iinfo(np.uint64).max
_NOT_ASCII_KANA_OR_KANJI = re.compile("[^\0-~\u3001-\u3096\u30a1-\u30fc\u4e00-\u9fff]+")


def sketch(bodies: Sequence[str]) -> Sketches:
    return np.array([_sketch_one(body) for body in bodies], dtype=np.uint8).reshape(-1, _BINS)


class SketchCache(dict[str | bytes, bytes]):
    """Sketches each body once, however many steps of a run ask for it."""

    def of(self, postings: Sequence[Posting]) -> Sketches:
        joined = b"".join(map(self._sketch, postings))
        return np.frombuffer(joined, dtype=np.uint8).reshape(-1, _BINS)

    def _sketch(self, posting: Posting) -> bytes:
        if posting.held_body not in self:
            self[posting.held_body] = _sketch_one(posting.body).tobytes()
        return self[posting.held_body]


def duplicate_groups(sketches: Sketches) -> NDArray[np.int32]:
    """A group number for each row, shared by near-duplicates and by chains of them."""
    # Sorted by content, so that the groups don't depend on the order of the rows.
    # As one item each, since `axis=0` would compare rows a byte at a time.
    items, row_of = np.unique(sketches.view(f"V{_BINS}")[:, 0], return_inverse=True)
    distinct = items.view(np.uint8).reshape(-1, _BINS)
    pairs = []
    # LSH with bands of four bins. Within a bucket, only adjacent rows are compared.
    for band in distinct.view(np.uint32).T:
        order = np.argsort(band, kind="stable")
        neighbours = np.stack([order[:-1], order[1:]])[:, band[order[:-1]] == band[order[1:]]]
        first, second = distinct[neighbours]
        filled = (first != _EMPTY) | (second != _EMPTY)
        similar = ((first == second) & filled).sum(1) >= _SIMILARITY * filled.sum(1)
        pairs.append(neighbours[:, similar])
    left, right = np.concatenate(pairs, axis=1)
    links = coo_array((np.ones(len(left)), (left, right)), shape=(len(distinct),) * 2)
    groups: NDArray[np.int32] = connected_components(links, directed=False)[1]
    return groups[row_of]


def has_duplicate_in(sketches: Sketches, others: Sketches) -> NDArray[np.bool_]:
    groups = duplicate_groups(np.concatenate([sketches, others]))
    return np.isin(groups[: len(sketches)], groups[len(sketches) :])


def _nfkc(text: str) -> str:
    """`normalize` is slow on Japanese unless nothing changes, so the few changes are made first."""
    if not unicodedata.is_normalized("NFKC", text):
        text = _NOT_ASCII_KANA_OR_KANJI.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFKC", text)


def _sketch_one(body: str) -> Sketches:
    text = "".join(_nfkc(body).lower().split()).ljust(_SHINGLE_CHARS)
    characters = np.frombuffer(text.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    hashes = np.zeros(len(characters) - _SHINGLE_CHARS + 1, dtype=np.uint64)
    for offset in range(_SHINGLE_CHARS):
        hashes ^= characters[offset : offset + len(hashes)]
        hashes *= _MIXER
        hashes ^= hashes >> 32
    smallest = np.full(_BINS, _UNSET, dtype=np.uint64)
    np.minimum.at(smallest, (hashes >> (64 - _BIN_BITS)).astype(np.intp), hashes)
    return np.where(smallest == _UNSET, _EMPTY, smallest % 255 + 1).astype(np.uint8)
