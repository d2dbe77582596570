"""A pretrained model's subwords, aligned with the words of `text/tokenizer.py`.

Copying, guards and spelling still work on words, so an output is never assembled from subwords and
keeps the characters that the subword tokenizer would normalise away.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from jobmtl.text.words import Words

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Ids = NDArray[np.int32]


class SubwordSplit(NamedTuple):
    ids: Ids
    starts: Ids
    """`ids[start:end]` spells each word that fits `max_tokens`. It is empty for whitespace."""
    ends: Ids


class Backbone(BaseModel):
    """A Hugging Face model's configuration and tokenizer, without its weights."""

    architecture: dict[str, Any]
    """Its `config.json`."""
    tokenizer: str
    """Its `tokenizer.json`."""
    special_ids: list[int]
    unknown_id: int | None
    max_tokens: int

    def split(self, words: Words, positions: Sequence[int]) -> SubwordSplit:
        """Encode the words at `positions`, spaced as they are in their text."""
        text, word_spans = words.excerpt(positions)
        encoding, spans = self._splitter.encode(text), np.array(word_spans).reshape(-1, 2)
        ids = np.array(encoding.ids or [0], dtype=np.int32)
        # SentencePiece gives a lone ▁ the offsets of the next word, so such tokens are skipped.
        visible = np.flatnonzero([bool(token.strip("▁Ġ")) for token in encoding.tokens])
        visible = np.setdiff1d(visible, np.flatnonzero(encoding.special_tokens_mask))
        if not len(visible):
            return SubwordSplit(ids, *np.zeros((2, len(spans)), dtype=np.int32))
        lefts, rights = np.array(encoding.offsets)[visible].T
        if len(ids) == self.max_tokens:
            spans = spans[: max(int(spans[:, 0].searchsorted(rights[-1])), 1)]
        firsts, stops = rights.searchsorted(spans[:, 0], "right"), lefts.searchsorted(spans[:, 1])
        has_subwords = firsts < stops
        starts = np.where(has_subwords, visible[firsts.clip(max=len(visible) - 1)], 0)
        ends = np.where(has_subwords, visible[stops - 1] + 1, 0)
        return SubwordSplit(ids, starts.astype(np.int32), ends.astype(np.int32))

    def spell(self, word: str) -> list[int]:
        """The subword ids of a word on its own."""
        ids, (start,), (end,) = self.split(Words(word, word, [word]), [0])
        spelled: list[int] = ids[start:end].tolist()
        return spelled or [self.unknown_id or 0]

    def text_of(self, ids: Sequence[int]) -> str:
        return str(self._splitter.decode(list(ids))).strip()

    def unknown_share(self, texts: Sequence[str]) -> float:
        """The share of the encoded characters that become the unknown token."""
        unknown = total = 0
        for encoding in map(self._splitter.encode, texts):
            for id_, (left, right) in zip(encoding.ids, encoding.offsets, strict=True):
                unknown += right - left if id_ == self.unknown_id else 0
                total += right - left
        return unknown / max(total, 1)

    @cached_property
    def _splitter(self) -> "Tokenizer":
        from tokenizers import Tokenizer  # comes with the `pretrained` extra

        splitter = Tokenizer.from_str(self.tokenizer)
        splitter.no_padding()
        splitter.enable_truncation(self.max_tokens)
        # A literal [SEP] in a posting is ordinary text, not the special token.
        splitter.encode_special_tokens = True
        return splitter

    def __getstate__(self) -> dict[Any, Any]:
        """Leave out the cached tokenizer, since pickling it loses `encode_special_tokens`."""
        return super().__getstate__() | {"__dict__": self.model_dump()}
