"""Rules on an output's form, each tried on the board's own outputs before it is enforced."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, PlainSerializer

from jobmtl.guards.wording import wording
from jobmtl.text.hashing import is_content
from jobmtl.text.words import PAUSE

# In order when saved, so that equal models are equal files.
Keys = Annotated[frozenset[str], PlainSerializer(lambda keys: sorted(keys))]
Rule = Literal["stutter", "repeat", "bracket", "never_opened", "loose_end", "label_alone"]

BRACKETS = dict(zip("([{<「『【〈《〔“", ")]}>」』】〉》〕”", strict=True))
CLOSERS = frozenset(BRACKETS.values())
_ENDINGS = frozenset("。.!?%~〜ー")
_LINKS = frozenset(["の", "と", "や", "and", "of", "&"])
# A rule that a larger share of real outputs break only lowers a candidate's rank.
OFTEN = 0.03
_USES_TO_JUDGE_A_WORD = 60


class FormRules(BaseModel):
    strict: list[Rule]
    never_first: Keys
    never_last: Keys
    word_chars: float
    """The mean length of a word, with its share of spaces."""

    @classmethod
    def learn(cls, outputs: Sequence[Sequence[str]], chars: int) -> "FormRules":
        uses = Counter(key for keys in outputs for key in keys)
        firsts, lasts = (Counter(keys[end] for keys in outputs) for end in (0, -1))
        common = {key for key, count in uses.items() if count >= _USES_TO_JUDGE_A_WORD}
        loose = {*wording().loose_ends, PAUSE}
        form = cls(
            strict=[],
            never_first=frozenset(
                [key for key in loose | _ENDINGS if firsts[key] <= OFTEN * uses[key]]
                + [key for key in common if not firsts[key] and not is_content(key)]
            ),
            never_last=frozenset(
                [key for key in loose if lasts[key] <= OFTEN * uses[key]]
                + [key for key in common if not lasts[key] and key not in CLOSERS]
            ),
            word_chars=chars / uses.total(),
        )
        broken = Counter(rule for keys in outputs for rule in {r for r, _ in form.faults(keys)})
        form.strict = [rule for rule in get_args(Rule) if broken[rule] <= OFTEN * len(outputs)]
        return form

    def faults(self, keys: Sequence[str]) -> Iterator[tuple[Rule, str]]:
        """Each with the word at fault."""
        for before, key in pairwise(keys):
            if key == before and (key.isalpha() or key in "、。,・ "):
                yield "stutter", key
        for before, link, key in zip(keys, keys[1:], keys[2:], strict=False):
            if key == before and link in _LINKS and is_content(key):
                yield "stutter", key
        named = [key for key in keys if is_content(key) and not key.isdigit()]
        if len(set(named)) < len(named):
            yield from (("repeat", key) for at, key in enumerate(named) if key in named[:at])
        yield from (("bracket", key) for key in _unmatched(keys))
        if BRACKETS.keys().isdisjoint(keys):
            # Titles that a narrow field cut off leave brackets open, but never do this.
            yield from (("never_opened", key) for key in keys if key in CLOSERS)
        if self.is_loose_end(keys[-1]):
            yield "loose_end", keys[-1]
        if keys[0] in "([<【〈《〔" and keys[-1] in CLOSERS and CLOSERS.isdisjoint(keys[:-1]):
            yield "label_alone", keys[0]

    def is_loose_end(self, key: str) -> bool:
        # A verb's stem, as in 行っ, waits for て or た.
        return key in self.never_last or key.endswith("っ")


def _unmatched(keys: Sequence[str]) -> Iterator[str]:
    opened: list[str] = []
    for before, key in pairwise(["", *keys]):
        if key in BRACKETS:
            opened.append(key)
        elif key in CLOSERS and (not opened or BRACKETS[opened.pop()] != key or before in BRACKETS):
            yield key
    yield from opened
    if keys.count('"') % 2:
        yield '"'
