"""What the training outputs teach about word order: headline templates, and bigram fluency."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from jobmtl.text.hashing import is_content
from jobmtl.text.names import is_word
from jobmtl.text.words import Words

_MAX_TEMPLATES = 300
# The token before an output's first word and after its last.
_BOUNDARY = ""
_BEFORE, _AFTER = -1, 1
# An unseen bigram is an error if chance alone would have produced it this many times.
_MIN_EXPECTED_COUNT = 3
# Two content words in a new bigram may be a good compound, so they cost less than an error.
_NEW_COMPOUND, _MAX_COMPOUNDS_COUNTED = 0.3, 3


class Template(NamedTuple):
    """A headline with its job title taken out, such as 東京で … を募集."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    def filled(self, title: Sequence[str]) -> list[str]:
        return [*self.before, *title, *self.after]


def template_of(headline: Sequence[str], title: Sequence[str]) -> Template | None:
    """None unless the headline has the title word for word."""
    for start, key in enumerate(headline if title else ()):
        if key == title[0] and headline[start : start + len(title)] == title:
            return Template(tuple(headline[:start]), tuple(headline[start + len(title) :]))
    return None


def commonest_templates(rows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[Template]:
    """From headlines and their phrases. A template seen with one title may only suit that job."""
    uses = {(found, tuple(title)) for keys, title in rows if (found := template_of(keys, title))}
    # What follows the title, such as を募集, seldom needs what came before it.
    uses |= {(Template(after=template.after), title) for template, title in uses}
    titles = Counter(template for template, _ in sorted(uses))
    return [template for template, count in titles.most_common(_MAX_TEMPLATES) if count > 1]


class BigramFluency:
    """Finds word pairs that read badly, such as 運転手 cut to 手. ROUGE can't see those."""

    def __init__(self, outputs: Collection[Sequence[str]], japanese: bool) -> None:
        self._japanese = japanese
        self._bigrams = {pair for keys in outputs for pair in _bigrams(keys)}
        self._counts = Counter(key for keys in outputs for key in (*keys, _BOUNDARY))
        self._total = max(self._counts.total(), 1)
        # Each word with the sides on which some output has it at the edge of a compound.
        self._edges = {(left, _AFTER) for left, right in self._bigrams if not _compounds(right)}
        self._edges |= {(right, _BEFORE) for left, right in self._bigrams if not _compounds(left)}

    def has_first(self, key: str) -> bool:
        """Whether some training output starts with this word."""
        return (_BOUNDARY, key) in self._bigrams

    def has_last(self, key: str) -> bool:
        return (key, _BOUNDARY) in self._bigrams

    def disfluency(self, keys: Sequence[str], posting: Words) -> float:
        """1 for each bigram that is an error. New compounds together add less than 1."""
        costs = [
            self._cost_of_unseen(left, right, posting)
            for left, right in _bigrams(keys)
            if (left, right) not in self._bigrams and not posting.has_pair(left, right)
        ]
        compounds = min(costs.count(_NEW_COMPOUND), _MAX_COMPOUNDS_COUNTED)
        return costs.count(1) + compounds * _NEW_COMPOUND

    def _cost_of_unseen(self, left: str, right: str, posting: Words) -> float:
        if self._is_fragment(left, _AFTER, posting) or self._is_fragment(right, _BEFORE, posting):
            return 1
        if _BOUNDARY in (left, right) and is_content(left + right):
            return 0
        if is_content(left) and is_content(right):
            return _NEW_COMPOUND
        if left and right and not (is_word(left) or is_word(right)):
            return 1
        return float(self._counts[left] * self._counts[right] >= _MIN_EXPECTED_COUNT * self._total)

    def _is_fragment(self, key: str, side: int, posting: Words) -> bool:
        """Whether `key` is a short word that always continues into a compound on that side."""
        is_short = not is_content(key) if key.isascii() else len(key) == 1
        if not (self._japanese and is_short and _compounds(key)) or (key, side) in self._edges:
            return False
        keys = posting.keys
        neighbours = (position + side for position in posting.positions(key))
        return all(0 <= at < len(keys) and _compounds(keys[at]) for at in neighbours)


def _bigrams(keys: Sequence[str]) -> Iterable[tuple[str, str]]:
    return pairwise([_BOUNDARY, *keys, _BOUNDARY])


def _compounds(key: str) -> bool:
    """Whether the word can be part of a compound, or of a name in Latin script."""
    return is_content(key) or (key.isascii() and key.isalpha())
