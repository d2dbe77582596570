"""A text's words, each with a key for look-up and a span for its own spelling."""

import unicodedata
from collections.abc import Sequence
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
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys)

    def positions(self, key: str) -> list[int]:
        """Found on demand, since only a few of a long body's words are ever asked for."""
        if (found := self._positions.get(key)) is None:
            found, at = self._positions.setdefault(key, []), -1
            for _ in range(self.keys.count(key) if key in self.key_set else 0):
                found.append(at := self.keys.index(key, at + 1))
        return found

    def has_pair(self, left: str, right: str) -> bool:
        return f"\0{left}\0{right}\0" in self._joined

    def span(self, position: int) -> tuple[int, int]:
        end = self._ends[position]
        return end - len(self.pieces[position]), end

    def spelling(self, position: int) -> str:
        return self.text[slice(*self.span(position))]

    def gap_before(self, position: int) -> str:
        return self.text[self._ends[position - 1] : self.span(position)[0]]

    def excerpt(self, positions: Sequence[int]) -> tuple[str, list[tuple[int, int]]]:
        """Some words as a text, with a space for each gap, and the span of each in it."""
        text, spans, last_end = "", [], 0
        for start, end in map(self.span, positions):
            text += " " * (start > last_end and bool(text)) + self.text[start:end]
            spans.append((len(text) - end + start, len(text)))
            last_end = end
        return text, spans

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        return {}

    @cached_property
    def _joined(self) -> str:
        return "\0".join(["", *self.keys, ""])

    @cached_property
    def _ends(self) -> list[int]:
        end, index = 0, self.folded.index
        return [end := index(piece, end) + len(piece) for piece in self.pieces]
