"""Words back to text, as people write it.

The network sees only keys, without width, case or spaces. Words that the posting has get the
posting's spelling and spacing; the rest get the board's, learnt from its past headlines.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from jobmtl.text.words import PAUSE, Words, key_of

Case = Literal["upper", "title", "free"]


class Detokenizer(BaseModel):
    """How a board writes one kind of output."""

    case: Case
    spellings: dict[str, str]
    spaced: dict[str, bool]
    """Whether a space parts two kinds of word, under `"LEFT RIGHT"`."""

    @classmethod
    def learn(cls, examples: Sequence[Words], keep: Container[str]) -> "Detokenizer":
        """Only the words in `keep` have their spelling stored."""
        case = _usual_case(examples)
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        gaps: defaultdict[str, list[bool]] = defaultdict(list)
        for words in examples:
            # The odd headline in capitals says nothing of how its words are usually written.
            shouted = case == "title" and words.text.isupper()
            for position, key in enumerate(words.keys):
                if key in keep and not (shouted and key.isalpha()):
                    spellings[_entry(words.keys, position)][words.spelling(position)] += 1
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
        places = _places(keys, posting)
        text = ""
        for at, place in enumerate(places):
            follows = place is not None and at > 0 and places[at - 1] == place - 1
            leads = place is not None and place + 1 in places[at + 1 : at + 2]
            if follows and place is not None:
                text += " " * bool(posting.gap_before(place))
            elif at > 0:
                text += " " * self._is_spaced(keys[at - 1], keys[at])
            copied = None if place is None else posting.spelling(place)
            usual = self.spellings.get(_entry(keys, at))
            if keys[at].isalnum():
                is_suffix = text.endswith(("'", "’"))
                text += self._in_case(copied or usual or output[at], usual, is_suffix)
            else:
                text += _mark(keys[at], usual, copied, in_copied_run=follows or leads)
        text = _tidy_spaces(text)
        if self.case == "title" and text.split(" ")[0].islower():
            return text[0].upper() + text[1:]
        return text

    def _in_case(self, word: str, usual: str | None, is_suffix: bool) -> str:
        """A posting's `senior nurse` or `SENIOR NURSE` is the board's `Senior Nurse`."""
        if self.case == "upper":
            return word.upper()
        if self.case == "free" or is_suffix:
            return word
        if word.islower():
            return usual or word.capitalize()
        return (usual or word) if word.isupper() else word

    def _is_spaced(self, left: str, right: str) -> bool:
        if _kind(left) == _kind(right) == "latin":
            return True
        if (seen := self.spaced.get(_junction(left, right))) is not None:
            return seen
        opens = _kind(left) == "latin" or left in ",:;&)"
        follows = _kind(right) == "latin" or right in "&("
        return opens and follows and self.case != "free"


def _mark(key: str, usual: str | None, copied: str | None, in_copied_run: bool) -> str:
    if key == PAUSE:
        return usual if usual == "\u3000" else " "
    # A mark is the posting's only as part of a name, as in C++. Brackets must match in width.
    if copied and in_copied_run and unicodedata.category(key[0]) not in ("Ps", "Pe"):
        return copied
    return usual or copied or key


def _entry(keys: Sequence[str], at: int) -> str:
    """A mark between Latin words has a spelling of its own: UI/UX, but 東京／大阪."""
    inside = 0 < at < len(keys) - 1 and _kind(keys[at - 1]) == _kind(keys[at + 1]) == "latin"
    return f"latin {keys[at]}" if inside and not keys[at].isalnum() else keys[at]


def _places(keys: Sequence[str], posting: Words) -> list[int | None]:
    """Where each key stands in the posting: in the longest run, then in its commonest spelling."""

    def run_length(at: int, start: int) -> int:
        most, length = min(len(keys) - at, len(posting.keys) - start), 1
        while length < most and keys[at + length] == posting.keys[start + length]:
            length += 1
        return length

    places: list[int | None] = []
    while (at := len(places)) < len(keys):
        if starts := posting.positions(keys[at]):
            seen = Counter(posting.pieces[start] for start in starts)
            ranks = [(run_length(at, start), seen[posting.pieces[start]]) for start in starts]
            start = starts[ranks.index(max(ranks))]
            places += range(start, start + max(ranks)[0])
        else:
            places.append(None)
    return places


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


@lru_cache(maxsize=2**16)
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
