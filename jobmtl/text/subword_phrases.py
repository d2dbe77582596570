"""Kimura's subword phrases: mined by byte-pair merging over tokens, then tagged in IOB2.

A text is a string with a character for each token, so that counting and merging run in C.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add

from jobmtl.config.tree import TagVariant

BARRIER = "\0"
"""Stands for a token that no phrase may hold."""
OUTSIDE, COMMON = 0, 0
"""The tag O, and the group of phrases that belong to no one class."""


def mine(texts: Iterable[str], count: int) -> list[str]:
    """Joins the commonest pair of neighbours `count` times, or until no pair comes twice.

    Of pairs that are equally common, the one of the lowest tokens goes first.
    """
    text = BARRIER.join(texts)
    first_new = ord(max(text, default=BARRIER)) + 1
    spelled: dict[int, str] = {}
    # A merge only lowers the other pairs' counts, so the heap may hold stale ones as upper bounds.
    heap = sorted(_candidates(map(add, text, text[1:])))
    while heap and len(spelled) < count:
        bound, pair = heapq.heappop(heap)
        parts = text.split(pair)
        if (found := len(parts) - 1) < -bound:
            if found > 1:
                heapq.heappush(heap, (-found, pair))
            continue
        new = chr(first_new + len(spelled))
        spelled[ord(new)], text = pair.translate(spelled), new.join(parts)
        before = [(part[-1:] or new) + new for part in parts[:-1]]
        for candidate in _candidates(before + [new + part[0] for part in parts[1:] if part]):
            heapq.heappush(heap, candidate)
    return list(dict.fromkeys(spelled.values()))


def _candidates(pairs: Iterable[str]) -> list[tuple[int, str]]:
    return [(-n, pair) for pair, n in Counter(pairs).items() if n > 1 and BARRIER not in pair]


@dataclass(frozen=True)
class Phrases:
    groups: Mapping[str, int]
    """Each phrase's class, counted from 1, or `COMMON`. The first mined come first."""

    @classmethod
    def of(
        cls, texts: Sequence[str], classes: Sequence[Sequence[int]], variant: TagVariant, count: int
    ) -> "Phrases":
        """`classes` are each text's, counted from 0, and `count` is the slides' N."""
        if variant == "class_free":
            return cls(dict.fromkeys(mine(texts, count), COMMON))
        members = defaultdict(list)
        for text, own in zip(texts, classes, strict=True):
            for number in own:
                members[number + 1].append(text)
        groups: dict[str, int] = {}
        for group in sorted(members):
            for phrase in mine(members[group], count):
                groups[phrase] = COMMON if phrase in groups else group
        kept = variant == "with_common"
        return cls({phrase: group for phrase, group in groups.items() if kept or group != COMMON})

    def tag(self, text: str) -> list[int]:
        """B-k is 2k + 1 and I-k is 2k + 2. The leftmost phrase wins, and then the longest."""
        groups, beginnings = self.groups, self._beginnings
        tags, done = [OUTSIDE] * len(text), 0
        for start, pair in enumerate(map(add, text, text[1:])):
            if pair not in beginnings or start < done:
                continue
            for end in range(start + 2, len(text) + 1):
                if (begun := text[start:end]) not in beginnings:
                    break
                if (group := groups.get(begun)) is not None:
                    tags[start:end] = [2 * group + 1] + [2 * group + 2] * (len(begun) - 1)
                    done = end
        return tags

    @cached_property
    def _beginnings(self) -> set[str]:
        return {phrase[:end] for phrase in self.groups for end in range(2, len(phrase) + 1)}
