"""One unsupported claim, and the body that it was looked for in."""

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


class Body:
    """Each form is made only if a headline needs it."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def folded(self) -> str:
        return fold(self._text)

    @cached_property
    def _letters(self) -> str:
        return letters(self._text)

    def mentions(self, name: str) -> bool:
        """Latin script counts in whole words: JavaScript is no mention of Java."""
        key = letters(name)
        if key not in self._letters and key.removesuffix("s") not in self._letters:
            return False
        if not key.isascii():
            # 東京都 holds the letters of 京都.
            return key in self._letters.replace("東京都", "東京都" if "東" in key else "東京")
        spelt = r"[\W_]{0,3}".join(map(re.escape, key.removesuffix("s") or key))
        ending = r"(?:\W?s|es)?(?![a-z])" if key[-1:].isalpha() else ""
        return bool(re.search(rf"(?<![a-z]){spelt}{ending}", self.folded))

    def lacks(self, name: str) -> bool:
        return not self.mentions(name) and not self._spells_out(name)

    def _spells_out(self, acronym: str) -> bool:
        """As Health and Safety does HS."""
        if not (acronym.isalpha() and acronym.isupper() and len(acronym) > 1):
            return False
        gap = r"[a-z]+(?:[\s,&/-]+(?:of|and|for|the|to))*[\s,&/-]+"
        initials = map(re.escape, acronym.lower())
        # Two initials would be met by chance in any text, unless they are capitals.
        if len(acronym) == 2:
            return bool(re.search(rf"\b{gap.join(acronym)}", self._text))
        return bool(re.search(rf"\b{gap.join(initials)}", self.folded))


def letters(text: str) -> str:
    """Without width, case, spaces and marks."""
    return _NOT_LETTERS.sub("", fold(text))


class Offences(BaseModel):
    """The commonest strings, each with its number of headlines."""

    model: dict[str, int]
    reference: dict[str, int]


class Claims(Rates):
    """`rates` has each kind, and `any`."""

    strings: dict[Kind, Offences]


def summarise(model: Sequence[list[Finding]], reference: Sequence[list[Finding]]) -> Claims:
    rates, strings = {"any": Rate.of(model, reference)}, {}
    for kind in KINDS:
        ours, theirs = (
            [sorted({finding.text for finding in row if finding.kind == kind}) for row in rows]
            for rows in (model, reference)
        )
        rates[kind] = Rate.of(ours, theirs)
        strings[kind] = Offences(model=_commonest(ours), reference=_commonest(theirs))
    return Claims(rows=len(model), rates=rates, strings=strings)


def _commonest(rows: list[list[str]]) -> dict[str, int]:
    return dict(Counter(text for row in rows for text in row).most_common(_STRINGS_KEPT))
