"""How odd it is to put two words side by side, judged by past outputs and by the posting.

Overlap with a reference can't see 運転手 cut to 手, or Ruby on Rails to Ruby on. A reader does.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from jobmtl.text.hashing import is_content
from jobmtl.text.words import Words

_EDGE = ""
# Two words that chance would have joined this often, and no writer has, don't go together.
_EXPECTED = 3
# A new compound may be a good one.
_COINAGE = 0.3

Template = tuple[tuple[str, ...], tuple[str, ...]]
"""The words before the name, and those after it."""

_MAX_TEMPLATES = 300


class BigramFluency:
    def __init__(self, outputs: Collection[Sequence[str]], japanese: bool) -> None:
        self._japanese = japanese
        self._pairs = {pair for keys in outputs for pair in pairwise([_EDGE, *keys, _EDGE])}
        self._counts = Counter(key for keys in outputs for key in (*keys, _EDGE))
        self._total = max(self._counts.total(), 1)
        self._unbound = {(left, 1) for left, right in self._pairs if not _binds(right)}
        self._unbound |= {(right, -1) for left, right in self._pairs if not _binds(left)}

    def oddity(self, keys: Sequence[str], posting: Words) -> float:
        """One for each junction that a reader would stumble at, and less than one for coinages."""
        costs = [
            self._of_new_pair(left, right, posting)
            for left, right in pairwise([_EDGE, *keys, _EDGE])
            if (left, right) not in self._pairs and not posting.has_pair(left, right)
        ]
        return costs.count(1) + min(costs.count(_COINAGE), 3) * _COINAGE

    def _of_new_pair(self, left: str, right: str, posting: Words) -> float:
        if self._is_fragment(left, 1, posting) or self._is_fragment(right, -1, posting):
            return 1
        if _EDGE in (left, right) and is_content(left + right):
            return 0
        if is_content(left) and is_content(right):
            return _COINAGE
        if left and right and not (left.isalnum() or right.isalnum()):
            return 1
        return float(self._counts[left] * self._counts[right] >= _EXPECTED * self._total)

    def _is_fragment(self, key: str, side: int, posting: Words) -> bool:
        """Whether it is a small word that has only ever been part of a longer one on that side."""
        is_small = not is_content(key) if key.isascii() else len(key) == 1
        if not (self._japanese and is_small and _binds(key)) or (key, side) in self._unbound:
            return False
        keys = posting.keys
        beside = (at + side for at in posting.positions(key))
        return all(0 <= at < len(keys) and _binds(keys[at]) for at in beside)


def _binds(key: str) -> bool:
    """Whether it can be part of a compound or of a name in Latin script."""
    return is_content(key) or (key.isascii() and key.isalpha())


def template_of(headline: Sequence[str], title: Sequence[str]) -> Template | None:
    for at, key in enumerate(headline if title else ()):
        if key == title[0] and headline[at : at + len(title)] == title:
            return tuple(headline[:at]), tuple(headline[at + len(title) :])
    return None


def commonest_templates(rows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[Template]:
    """Of headlines and their phrases. A frame that only one job has had may be about that job."""
    uses = {(frame, tuple(title)) for keys, title in rows if (frame := template_of(keys, title))}
    # What follows the name, such as を募集, seldom needs what came before it.
    uses |= {(((), after), title) for (_, after), title in uses}
    jobs = Counter(frame for frame, _ in sorted(uses))
    return [frame for frame, count in jobs.most_common(_MAX_TEMPLATES) if count > 1]
