"""A text's words, each with a key for look-up and a span for its own spelling."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

# The key of a space that parts two Japanese phrases, which is a word like any mark.
PAUSE = " "


@lru_cache(maxsize=2**18)
def key_of(word: str) -> str:
    """The form under which spellings that differ in width or case are one word."""
    return "".join(unicodedata.normalize("NFKC", word).lower().split()) or PAUSE


@dataclass(frozen=True)
class Words:
    text: str
    """The cleaned text that spans point into."""
    folded: str
    """`text` as the tokenizer saw it, character for character."""
    pieces: list[str]
    """The words, as they stand in `folded`."""

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key_of, self.pieces))

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Where each key stands."""
        positions: dict[str, list[int]] = {}
        for position, key in enumerate(self.keys):
            positions.setdefault(key, []).append(position)
        return positions

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        spans, end = [], 0
        for piece in self.pieces:
            start = self.folded.index(piece, end)
            end = start + len(piece)
            spans.append((start, end))
        return spans

    def has_pair(self, left: str, right: str) -> bool:
        keys = self.keys
        return any(keys[at + 1 : at + 2] == [right] for at in self.positions.get(left, ()))

    def spelling(self, position: int) -> str:
        start, end = self.spans[position]
        return self.text[start:end]

    def gap_before(self, position: int) -> str:
        return self.text[self.spans[position - 1][1] : self.spans[position][0]]
