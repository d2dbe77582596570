"""A tokenized text. Each word has a normalised key for look-up and a span for its spelling."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from jobmtl.text.caching import cached_property, word_cache

# The key of a whitespace token: a line end, or a space between two Japanese phrases.
PAUSE = " "


@word_cache
def key_of(word: str) -> str:
    """A word's normalised form, shared by spellings that differ only in width or case."""
    return "".join(unicodedata.normalize("NFKC", word).lower().split()) or PAUSE


@dataclass(frozen=True)
class Words:
    text: str
    """The cleaned text that spans point into."""
    folded: str
    """`text` after `Tokenizer.fold`, with the same offsets."""
    pieces: list[str]
    """The words, as spelled in `folded`."""

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key_of, self.pieces))

    @cached_property
    def key_counts(self) -> Counter[str]:
        return Counter(self.keys)

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.key_counts)

    def positions(self, key: str) -> list[int]:
        """Where `key` occurs: in its commonest spelling first, and otherwise in order.

        Computed lazily, since few of a long body's words are looked up.
        """
        if key not in self._positions:
            positions, position = [], -1
            for _ in range(self.key_counts[key]):
                position = self.keys.index(key, position + 1)
                positions.append(position)
            if len(positions) > 2:
                spellings = Counter(self.pieces[position] for position in positions)
                positions.sort(key=lambda position: -spellings[self.pieces[position]])
            self._positions[key] = positions
        return self._positions[key]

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
        """The words at `positions` as one text, with a space for each gap, and their spans."""
        text, spans, last_end = "", [], 0
        for start, end in map(self.span, positions):
            gap = " " if text and start > last_end else ""
            text += gap + self.text[start:end]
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
