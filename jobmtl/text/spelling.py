"""Words back to text, as people write it.

The network sees only keys, without width, case or spaces. Words that the posting has get the
posting's spelling and spacing; the rest get the board's, learnt from its past headlines.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from jobmtl.text.words import PAUSE, Words, key_of

Case = Literal["upper", "title", "free"]


class HouseStyle(BaseModel):
    """How a board writes one kind of output."""

    case: Case
    spellings: dict[str, str]
    spaced: dict[str, bool]
    """Whether a space parts two kinds of word, under `"LEFT RIGHT"`."""

    @classmethod
    def learn(cls, examples: Sequence[Words], keep: Container[str]) -> "HouseStyle":
        """Only the words in `keep` have their spelling stored."""
        case = _usual_case(examples)
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        gaps: defaultdict[str, list[bool]] = defaultdict(list)
        for words in examples:
            # The odd headline in capitals says nothing of how its words are usually written.
            shouted = case == "title" and words.text.isupper()
            for position, key in enumerate(words.keys):
                if key in keep and not (shouted and key.isalpha()):
                    spellings[key][words.spelling(position)] += 1
            for position, (left, right) in enumerate(pairwise(words.keys), 1):
                gaps[_junction(left, right)].append(bool(words.gap_before(position)))
        return cls(
            case=case,
            spellings={key: seen.most_common(1)[0][0] for key, seen in spellings.items()},
            spaced={junction: 2 * sum(seen) > len(seen) for junction, seen in gaps.items()},
        )

    def write(self, output: Sequence[str], posting: Words) -> str:
        """Join the words that a decoder chose, given in any spelling."""
        keys = [key_of(word) for word in output]
        text, at = "", 0
        for length, start in _runs(keys, posting):
            for offset in range(length):
                position = None if start is None else start + offset
                if position is not None and offset:
                    text += " " if posting.gap_before(position) else ""
                elif at and self._is_spaced(keys[at - 1], keys[at]):
                    text += " "
                copied = None if position is None else posting.spelling(position)
                text += self._spell(output[at], copied, alone=length == 1)
                at += 1
        text = _tidy_spaces(text)
        if self.case == "title" and text.split(" ")[0].islower():
            return text[0].upper() + text[1:]
        return text

    def _spell(self, word: str, copied: str | None, alone: bool) -> str:
        key = key_of(word)
        usual = self.spellings.get(key)
        if key == PAUSE:
            return usual if usual == "\u3000" else " "
        # A mark is the posting's only as part of a name, as in C++. Brackets must match in width.
        if not key.isalnum() and (alone or unicodedata.category(key[0]) in ("Ps", "Pe")):
            return usual or copied or word
        word = copied or usual or word
        if self.case == "upper":
            return word.upper()
        if self.case == "title" and word.islower():
            return usual or word.capitalize()
        if self.case == "title" and word.isupper():
            return usual or word
        return word

    def _is_spaced(self, left: str, right: str) -> bool:
        if _kind(left) == _kind(right) == "latin":
            return True
        if (seen := self.spaced.get(_junction(left, right))) is not None:
            return seen
        opens = _kind(left) == "latin" or left in ",:;&)"
        follows = _kind(right) == "latin" or right in "&("
        return opens and follows and self.case != "free"


def _runs(keys: Sequence[str], posting: Words) -> list[tuple[int, int | None]]:
    """Cut `keys` into the longest runs that the posting has: (length, position there or None)."""
    places = defaultdict(list)
    for position, key in enumerate(posting.keys):
        places[key].append(position)

    def length_from(at: int, start: int) -> int:
        pairs = zip(keys[at:], posting.keys[start : start + len(keys)], strict=False)
        matches = [ours == theirs for ours, theirs in pairs]
        return [*matches, False].index(False)

    runs: list[tuple[int, int | None]] = []
    at = 0
    while at < len(keys):
        starts = places[keys[at]]
        seen = Counter(posting.pieces[start] for start in starts)
        ranked = [(length_from(at, s), seen[posting.pieces[s]], -s) for s in starts]
        runs.append((max(ranked)[0], -max(ranked)[2]) if ranked else (1, None))
        at += runs[-1][0]
    return runs


def _usual_case(examples: Sequence[Words]) -> Case:
    """Only an all-Latin output has a letter case; Latin words in Japanese keep their own."""
    latin = [words for words in examples if all(_kind(key) != "cjk" for key in words.keys)]
    if 2 * len(latin) <= len(examples):
        return "free"
    if 2 * sum(words.text.isupper() for words in latin) > len(latin):
        return "upper"
    # Short words are left out because titles write `of` and `and` in lower case.
    long = [word for words in latin for word in words.pieces if word.isalpha() and len(word) > 3]
    return "title" if sum(word[0].isupper() for word in long) > 0.8 * len(long) else "free"


def _kind(key: str) -> str:
    if not key.isalnum():
        return "pause" if key == PAUSE else key
    return "cjk" if unicodedata.east_asian_width(key[0]) == "W" else "latin"


def _junction(left: str, right: str) -> str:
    return f"{_kind(left)} {_kind(right)}"


def _tidy_spaces(text: str) -> str:
    """One space at most between words, the wide one if there is one, and none at the ends."""
    phrases = (" ".join(phrase.split()) for phrase in text.split("\u3000"))
    return "\u3000".join(filter(None, phrases))
