"""Unsupported claims ("findings"): how a body is searched for support, and their rates."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from jobmtl.evaluation.audit.morphology import fold
from jobmtl.evaluation.rates import Rate, Rates

Kind = Literal["number", "company", "place", "name", "term", "employment", "condition"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_NOT_LETTERS = re.compile(r"[^\w+#]|_")
_STRINGS_KEPT = 50


class Finding(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


class ClaimCounts(BaseModel):
    """The commonest unsupported strings, each with the number of headlines that have it."""

    model: dict[str, int]
    reference: dict[str, int]


class Claims(Rates):
    """`rates` has a key for each kind of claim, and `any`."""

    strings: dict[Kind, ClaimCounts]


class Body:
    """A text to search for support. Its normalised forms are computed only when needed."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def folded(self) -> str:
        return fold(self._text)

    @cached_property
    def _letters(self) -> str:
        return letters(self._text)

    def mentions(self, name: str) -> bool:
        """Latin-script names must match whole words: JavaScript doesn't mention Java."""
        key = letters(name)
        if key not in self._letters and key.removesuffix("s") not in self._letters:
            return False
        if not key.isascii():
            # 東京都 (Tokyo) contains 京都 (Kyoto), but doesn't mention it.
            return key in self._letters.replace("東京都", "東京都" if "東" in key else "東京")
        pattern = r"[\W_]{0,3}".join(map(re.escape, key.removesuffix("s") or key))
        ending = r"(?:\W?s|es)?(?![a-z])" if key[-1:].isalpha() else ""
        return bool(re.search(rf"(?<![a-z]){pattern}{ending}", self.folded))

    def lacks(self, name: str) -> bool:
        return not self.mentions(name) and not self._spells_out(name)

    def _spells_out(self, acronym: str) -> bool:
        """Whether the text has the acronym's long form, such as Health and Safety for HS."""
        if not (acronym.isalpha() and acronym.isupper() and len(acronym) > 1):
            return False
        gap = r"[a-z]+(?:[\s,&/-]+(?:of|and|for|the|to))*[\s,&/-]+"
        initials = map(re.escape, acronym.lower())
        # Any text matches two initials by chance, so those must be capitals.
        if len(acronym) == 2:
            return bool(re.search(rf"\b{gap.join(acronym)}", self._text))
        return bool(re.search(rf"\b{gap.join(initials)}", self.folded))


def letters(text: str) -> str:
    """The text folded, and without spaces or punctuation other than + and #."""
    return _NOT_LETTERS.sub("", fold(text))


def claim_rates(model: Sequence[list[Finding]], reference: Sequence[list[Finding]]) -> Claims:
    rates, counts = {"any": Rate.of(model, reference)}, {}
    for kind in KINDS:
        model_texts, reference_texts = (
            [sorted({finding.text for finding in row if finding.kind == kind}) for row in rows]
            for rows in (model, reference)
        )
        rates[kind] = Rate.of(model_texts, reference_texts)
        counts[kind] = ClaimCounts(model=_counts(model_texts), reference=_counts(reference_texts))
    return Claims(rows=len(model), rates=rates, strings=counts)


def _counts(rows: list[list[str]]) -> dict[str, int]:
    return dict(Counter(text for row in rows for text in row).most_common(_STRINGS_KEPT))
