"""Which words are ordinary and which are names, as past postings use them.

A headline in Title Case can't tell, and ipadic guesses at katakana that it doesn't list.
"""

import re
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from jobmtl.evaluation.tagging import fold, narrow
from jobmtl.schema import Posting
from jobmtl.text.form import Keys

KATAKANA_WORD = re.compile("[ァ-ヺ][ァ-ヺー]+")
_JAPANESE_WORD = re.compile(f"{KATAKANA_WORD.pattern}|[一-鿿]{{2,}}")
_LATIN_WORD = re.compile(r"(?<![\w@./])[A-Za-z]{2,}(?![\w@]|\.\w)")
_MID_SENTENCE_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+")
_MAX_WORDS = 50_000
# A name is in lower case now and then, by a slip or in another sense, as excel is.
_LOWER_CASE_SHARE = 0.05
_COMMON_SHARE, _COMMON_COUNT = 0.005, 5
_ENDINGS = re.compile(r"(?<=\w{4})(?:ies|ing|ions?|ers?|ors?|ists?|ed|es|al|[sey])$")


class Usage(BaseModel):
    ordinary: Keys = frozenset()
    names: Keys = frozenset()
    """English words that bodies write with a capital even inside a sentence."""

    @classmethod
    def fit(cls, postings: Sequence[Posting], japanese: bool) -> "Usage":
        job_words = {
            word
            for posting in postings
            for word in (_JAPANESE_WORD if japanese else _LATIN_WORD).findall(
                fold(posting.phrase or "")
            )
        }
        if japanese:
            return cls(ordinary=frozenset(job_words | _common_words(postings)))
        lower, capital = Counter[str](), Counter[str]()
        for posting in postings:
            lower.update({_stem(w) for w in set(_LATIN_WORD.findall(posting.body)) if w.islower()})
            capital.update(set(map(_stem, set(_MID_SENTENCE_CAPITAL.findall(posting.body)))))
        ordinary = set(map(_stem, job_words)) | {
            word
            for word, count in lower.most_common(_MAX_WORDS)
            if count >= _LOWER_CASE_SHARE * capital[word]
        }
        names = {word for word, _ in capital.most_common(_MAX_WORDS)} - ordinary
        return cls(ordinary=frozenset(ordinary), names=frozenset(names))

    def is_ordinary(self, word: str) -> bool:
        return _stem(word) in self.ordinary

    def is_name(self, word: str) -> bool:
        return _stem(word) in self.names


def _stem(word: str) -> str:
    """So that "inspections" vouches for Inspector."""
    return _ENDINGS.sub("", word.lower())


def _common_words(postings: Sequence[Posting]) -> set[str]:
    """Counted by company, as a large one repeats its own brands."""
    users = {
        (word, posting.company or row)
        for row, posting in enumerate(postings)
        for word in _JAPANESE_WORD.findall(narrow(posting.body))
    }
    least = max(_COMMON_COUNT, _COMMON_SHARE * len({user for _, user in users}))
    counts = Counter(word for word, _ in users)
    return {word for word, count in counts.items() if count >= least}
