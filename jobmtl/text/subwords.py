"""A pretrained model's subwords, lined up with our words.

Words stay the unit of copying, guards and spelling, so no output is ever pieced together from
subwords, and none loses what their tokenizer normalises away.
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
    """For each word that fits the limit, its first subword. A blank word has none."""
    ends: Ids


class Backbone(BaseModel):
    """All of a Hugging Face model but its weights."""

    architecture: dict[str, Any]
    """Its `config.json`."""
    tokenizer: str
    """Its `tokenizer.json`."""
    special_ids: list[int]
    unknown_id: int | None
    max_tokens: int

    def split(self, words: Words, positions: Sequence[int]) -> SubwordSplit:
        """Some words of a text, with the spacing that they have there."""
        text, places = words.excerpt(positions)
        encoding, spans = self._splitter.encode(text), np.array(places).reshape(-1, 2)
        ids = np.array(encoding.ids or [0], dtype=np.int32)
        # SentencePiece gives a lone space mark the offsets of the word after it.
        inked = np.flatnonzero([bool(token.strip("▁Ġ")) for token in encoding.tokens])
        inked = np.setdiff1d(inked, np.flatnonzero(encoding.special_tokens_mask))
        if not len(inked):
            return SubwordSplit(ids, *np.zeros((2, len(spans)), dtype=np.int32))
        lefts, rights = np.array(encoding.offsets)[inked].T
        if len(ids) == self.max_tokens:
            spans = spans[: max(int(spans[:, 0].searchsorted(rights[-1])), 1)]
        firsts, afters = rights.searchsorted(spans[:, 0], "right"), lefts.searchsorted(spans[:, 1])
        is_spelled = firsts < afters
        starts = inked[firsts.clip(max=len(inked) - 1)] * is_spelled
        ends = (inked[afters - 1] + 1) * is_spelled
        return SubwordSplit(ids, starts.astype(np.int32), ends.astype(np.int32))

    def spell(self, word: str) -> list[int]:
        """The subwords of one word alone."""
        ids, (start,), (end,) = self.split(Words(word, word, [word]), [0])
        spelled: list[int] = ids[start:end].tolist()
        return spelled or [self.unknown_id or 0]

    def text_of(self, ids: Sequence[int]) -> str:
        return str(self._splitter.decode(list(ids))).strip()

    def unknown_share(self, texts: Sequence[str]) -> float:
        """Of the characters that are read, the share that no subword spells."""
        unknown = total = 0
        for encoding in map(self._splitter.encode, texts):
            for id_, (left, right) in zip(encoding.ids, encoding.offsets, strict=True):
                unknown += (right - left) * (id_ == self.unknown_id)
                total += right - left
        return unknown / max(total, 1)

    @cached_property
    def _splitter(self) -> "Tokenizer":
        from tokenizers import Tokenizer  # comes with the `pretrained` extra

        splitter = Tokenizer.from_str(self.tokenizer)
        splitter.no_padding()
        splitter.enable_truncation(self.max_tokens)
        # A posting that says [SEP] only says so.
        splitter.encode_special_tokens = True
        return splitter

    def __getstate__(self) -> dict[Any, Any]:
        """Without the splitter, which would forget a setting on its way to a worker."""
        return super().__getstate__() | {"__dict__": self.model_dump()}
