"""Rules on an output's form, each enforced only if the board's own outputs rarely break it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, PlainSerializer

from jobmtl.guards.wording import wording
from jobmtl.text.hashing import is_content, is_number
from jobmtl.text.names import is_word
from jobmtl.text.words import PAUSE

# Sorted when saved, so that equal models give identical files.
Keys = Annotated[frozenset[str], PlainSerializer(lambda keys: sorted(keys))]
Rule = Literal["stutter", "repeat", "bracket", "never_opened", "loose_end", "label_alone"]

BRACKETS = dict(zip("([{<「『【〈《〔“", ")]}>」』】〉》〕”", strict=True))
CLOSERS = frozenset(BRACKETS.values())
_FINAL_MARKS = frozenset("。.!?%~〜ー")
_RANGE_ENDS = frozenset(["から", "より", "~", "〜", "+"])
_CONNECTIVES = frozenset(["の", "と", "や", "and", "of", "&"])
# If over this share of real outputs break a rule, breaking it only lowers a candidate's rank.
MAX_VIOLATION_RATE = 0.03
_COMMON_WORD_COUNT = 60


class FormRules(BaseModel):
    strict: list[Rule]
    never_first: Keys
    never_last: Keys
    word_chars: float
    """Mean characters per word, including spaces."""

    @classmethod
    def general(cls) -> "FormRules":
        """For a model that has seen no headlines."""
        loose = wording().loose_ends
        return cls(strict=list(get_args(Rule)), never_first=loose, never_last=loose, word_chars=1)

    @classmethod
    def learn(cls, outputs: Sequence[Sequence[str]], chars: int) -> "FormRules":
        counts = Counter(key for keys in outputs for key in keys)
        firsts, lasts = (Counter(keys[end] for keys in outputs) for end in (0, -1))
        common = {key for key, count in counts.items() if count >= _COMMON_WORD_COUNT}
        loose = {*wording().loose_ends, PAUSE}
        form = cls(
            strict=[],
            never_first=frozenset(
                [
                    key
                    for key in loose | _FINAL_MARKS
                    if firsts[key] <= MAX_VIOLATION_RATE * counts[key]
                ]
                + [key for key in common if not firsts[key] and not is_content(key)]
            ),
            never_last=frozenset(
                [key for key in loose if lasts[key] <= MAX_VIOLATION_RATE * counts[key]]
                + [key for key in common if not lasts[key] and key not in CLOSERS]
            ),
            word_chars=chars / counts.total(),
        )
        broken = Counter(rule for keys in outputs for rule in {r for r, _ in form.faults(keys)})
        form.strict = [
            rule for rule in get_args(Rule) if broken[rule] <= MAX_VIOLATION_RATE * len(outputs)
        ]
        return form

    def faults(self, keys: Sequence[str]) -> Iterator[tuple[Rule, str]]:
        """Each rule that the output `keys` breaks, with the offending word."""
        for before, key in pairwise(keys):
            if key == before and ((is_word(key) and not key.isdigit()) or key in "、。,・ "):
                yield "stutter", key
        for before, link, key in zip(keys, keys[1:], keys[2:], strict=False):
            if key == before and link in _CONNECTIVES and is_content(key):
                yield "stutter", key
        content = [key for key in keys if is_content(key) and not key.isdigit()]
        if len(set(content)) < len(content):
            yield from (("repeat", key) for n, key in enumerate(content) if key in content[:n])
        yield from (("bracket", key) for key in _unmatched(keys))
        if BRACKETS.keys().isdisjoint(keys):
            # Separate from "bracket": truncated titles often leave one open, but never do this.
            yield from (("never_opened", key) for key in keys if key in CLOSERS)
        # 月給25万円から and 週3日〜 are complete.
        is_open_range = keys[-1] in _RANGE_ENDS and any(map(is_number, keys[-4:]))
        if self.is_loose_end(keys[-1]) and not is_open_range:
            yield "loose_end", keys[-1]
        if keys[0] in "([<【〈《〔" and keys[-1] in CLOSERS and CLOSERS.isdisjoint(keys[:-1]):
            yield "label_alone", keys[0]

    def is_loose_end(self, key: str) -> bool:
        # A verb stem such as 行っ is incomplete without て or た.
        return key in self.never_last or key.endswith("っ")


def is_error(rule: Rule, key: str) -> bool:
    """Whether a fault is wrong in anyone's writing, and not only unusual for this board."""
    if rule == "loose_end":
        return key in wording().loose_ends or key.endswith("っ")
    return rule != "repeat"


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
