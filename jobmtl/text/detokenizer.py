"""Joins a decoder's words into text, restoring character width, case and spacing.

The network sees only normalised keys. A word that occurs in the posting takes its spelling and
spacing from there; other words take the job board's usual ones, learnt from its past outputs.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from jobmtl.text.caching import word_cache
from jobmtl.text.names import capitalized, is_word
from jobmtl.text.words import PAUSE, Words, key_of

Case = Literal["upper", "title", "free"]


class Detokenizer(BaseModel):
    """A job board's spelling conventions for headlines, or for phrases."""

    case: Case
    spellings: dict[str, str]
    spaced: dict[str, bool]
    """Whether a space separates two classes of word, under a key such as `"latin cjk"`."""

    @classmethod
    def learn(cls, examples: Sequence[Words], keep: Container[str]) -> "Detokenizer":
        """Only the words in `keep` have their spelling stored."""
        case = _usual_case(examples)
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        gaps: defaultdict[str, list[bool]] = defaultdict(list)
        for words in examples:
            # An occasional all-caps output says nothing about its words' usual case.
            all_caps = case == "title" and words.text.isupper()
            for position, key in enumerate(words.keys):
                if key in keep and not (all_caps and is_word(key)):
                    spellings[_spelling_key(words.keys, position)][words.spelling(position)] += 1
            for position, (left, right) in enumerate(pairwise(words.keys), 1):
                gaps[_class_pair(left, right)].append(bool(words.gap_before(position)))
        return cls(
            case=case,
            spellings={key: counts.most_common(1)[0][0] for key, counts in spellings.items()},
            spaced={pair: 2 * sum(has_gap) > len(has_gap) for pair, has_gap in gaps.items()},
        )

    def write(self, output: Sequence[str], posting: Words) -> str:
        """Join the words that a decoder chose, given in any spelling."""
        keys = list(map(key_of, output))
        sources = _align(keys, posting)
        text = ""
        for index, source in enumerate(sources):
            joins_previous = source is not None and index > 0 and sources[index - 1] == source - 1
            joins_next = source is not None and source + 1 in sources[index + 1 : index + 2]
            if joins_previous and source is not None:
                text += " " if posting.gap_before(source) else ""
            elif index > 0 and self._is_spaced(keys[index - 1], keys[index]):
                text += " "
            copied = None if source is None else posting.spelling(source)
            usual = self.spellings.get(_spelling_key(keys, index))
            if is_word(keys[index]):
                is_suffix = text.endswith(("'", "’"))
                text += self._recase(copied or usual or output[index], usual, is_suffix)
            else:
                text += _spell_punctuation(keys[index], usual, copied, joins_previous or joins_next)
        text = _tidy_spaces(text)
        if self.case == "title" and text.split(" ")[0].islower():
            return text[0].upper() + text[1:]
        return text

    def _recase(self, word: str, usual: str | None, is_suffix: bool) -> str:
        """Apply the board's case: `senior nurse` and `SENIOR NURSE` become `Senior Nurse`."""
        if self.case == "upper":
            return word.upper()
        if self.case == "free" or is_suffix:
            return word
        if word.islower():
            return usual or capitalized(word)
        return (usual or word) if word.isupper() else word

    def _is_spaced(self, left: str, right: str) -> bool:
        if _word_class(left) == _word_class(right) == "latin":
            return True
        if (learnt := self.spaced.get(_class_pair(left, right))) is not None:
            return learnt
        space_after = _word_class(left) == "latin" or left in ",:;&)"
        space_before = _word_class(right) == "latin" or right in "&("
        return space_after and space_before and self.case != "free"


def _spell_punctuation(key: str, usual: str | None, copied: str | None, in_copied_run: bool) -> str:
    if key == PAUSE:
        return usual if usual == "\u3000" else " "
    # Prefer the posting's spelling within a name like R&D, but a bracket must match its partner.
    if copied and in_copied_run and unicodedata.category(key[0]) not in ("Ps", "Pe"):
        return copied
    return usual or copied or key


def _spelling_key(keys: Sequence[str], index: int) -> str:
    """Punctuation between Latin words is spelled separately: UI/UX, but 東京／大阪."""
    key, is_inner = keys[index], 0 < index < len(keys) - 1
    in_latin = is_inner and _word_class(keys[index - 1]) == _word_class(keys[index + 1]) == "latin"
    return f"latin {key}" if in_latin and not is_word(key) else key


def _align(keys: Sequence[str], posting: Words) -> list[int | None]:
    """Each key's position in the posting. Prefers the longest run, then the commonest spelling."""
    sources: list[int | None] = []
    while (index := len(sources)) < len(keys):
        sources += _longest_run(keys[index:], posting) or [None]
    return sources


def _longest_run(keys: Sequence[str], posting: Words) -> range:
    """The positions in the posting of as many of the first keys as it has in a row."""
    if not (starts := posting.positions(keys[0])):
        return range(0)
    length, total = 1, len(posting.keys)
    for key in keys[1:]:
        longer = [at for at in starts if at + length < total and posting.keys[at + length] == key]
        if not longer:
            break
        starts, length = longer, length + 1
    return range(starts[0], starts[0] + length)


def _usual_case(examples: Sequence[Words]) -> Case:
    """The case of the board's all-Latin outputs. Latin words within Japanese keep their own."""
    latin = [words for words in examples if "cjk" not in map(_word_class, words.keys)]
    if 2 * len(latin) <= len(examples):
        return "free"
    if 2 * sum(words.text.isupper() for words in latin) > len(latin):
        return "upper"
    # Short words are left out because titles write `of` and `and` in lower case.
    long = [word for words in latin for word in words.pieces if word.isalpha() and len(word) > 3]
    return "title" if sum(word[0].isupper() for word in long) > 0.8 * len(long) else "free"


@word_cache
def _word_class(key: str) -> str:
    if not is_word(key):
        return "pause" if key == PAUSE else key
    return "cjk" if unicodedata.east_asian_width(key[0]) == "W" else "latin"


def _class_pair(left: str, right: str) -> str:
    return f"{_word_class(left)} {_word_class(right)}"


def _tidy_spaces(text: str) -> str:
    """Strip the ends and collapse each run of spaces, to a full-width one if it has any."""
    phrases = (" ".join(phrase.split()) for phrase in text.split("\u3000"))
    return "\u3000".join(filter(None, phrases))
