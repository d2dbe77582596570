"""Kimura's subword phrases: mined by byte-pair merging over tokens, then tagged in IOB2.

Each token is encoded as one character of a string, so that counting and merging run in C.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add

from jobmtl.config.tree import TagVariant

BARRIER = "\0"
"""Stands for a token that no phrase may contain."""
OUTSIDE, COMMON = 0, 0
"""The tag O, and the group of phrases that belong to no one class."""


def mine(texts: Iterable[str], count: int) -> list[str]:
    """Merge the commonest adjacent pair `count` times, or until no pair occurs twice.

    Ties go to the pair with the lowest token ids.
    """
    text = BARRIER.join(texts)
    first_symbol = ord(max(text, default=BARRIER)) + 1
    expansions: dict[int, str] = {}
    # A merge only lowers the other pairs' counts, so stale counts in the heap are upper bounds.
    heap = sorted(_heap_entries(map(add, text, text[1:])))
    while heap and len(expansions) < count:
        negated_count, pair = heapq.heappop(heap)
        parts = text.split(pair)
        if (occurrences := len(parts) - 1) < -negated_count:
            if occurrences > 1:
                heapq.heappush(heap, (-occurrences, pair))
            continue
        symbol = chr(first_symbol + len(expansions))
        expansions[ord(symbol)], text = pair.translate(expansions), symbol.join(parts)
        before = [(part[-1:] or symbol) + symbol for part in parts[:-1]]
        after = [symbol + part[0] for part in parts[1:] if part]
        for entry in _heap_entries(before + after):
            heapq.heappush(heap, entry)
    return list(dict.fromkeys(expansions.values()))


@dataclass(frozen=True)
class Phrases:
    groups: Mapping[str, int]
    """Each phrase's class, counted from 1, or `COMMON`. In the order they were mined."""

    @classmethod
    def of(
        cls, texts: Sequence[str], classes: Sequence[Sequence[int]], variant: TagVariant, count: int
    ) -> "Phrases":
        """`classes` has each text's class numbers, from 0. `count` is N in Kimura's slides."""
        if variant == "class_free":
            return cls(dict.fromkeys(mine(texts, count), COMMON))
        texts_by_group = defaultdict(list)
        for text, text_classes in zip(texts, classes, strict=True):
            for number in text_classes:
                texts_by_group[number + 1].append(text)
        groups: dict[str, int] = {}
        for group in sorted(texts_by_group):
            for phrase in mine(texts_by_group[group], count):
                groups[phrase] = COMMON if phrase in groups else group
        if variant != "with_common":
            groups = {phrase: group for phrase, group in groups.items() if group != COMMON}
        return cls(groups)

    def tag(self, text: str) -> list[int]:
        """IOB2 tags of the leftmost-longest phrases. For group k, B is 2k + 1 and I is 2k + 2."""
        groups, prefixes = self.groups, self._prefixes
        tags, tagged_until = [OUTSIDE] * len(text), 0
        for start, pair in enumerate(map(add, text, text[1:])):
            if pair not in prefixes or start < tagged_until:
                continue
            for end in range(start + 2, len(text) + 1):
                if (span := text[start:end]) not in prefixes:
                    break
                if (group := groups.get(span)) is not None:
                    tags[start:end] = [2 * group + 1] + [2 * group + 2] * (len(span) - 1)
                    tagged_until = end
        return tags

    @cached_property
    def _prefixes(self) -> set[str]:
        return {phrase[:end] for phrase in self.groups for end in range(2, len(phrase) + 1)}


def _heap_entries(pairs: Iterable[str]) -> list[tuple[int, str]]:
    return [(-n, pair) for pair, n in Counter(pairs).items() if n > 1 and BARRIER not in pair]
