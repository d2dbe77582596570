"""Unsupported claims ("findings"): how a body is searched for support, and their rates."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from jobmtl.evaluation.audit.modality import Mention
from jobmtl.evaluation.audit.morphology import Analyzer, fold
from jobmtl.evaluation.rates import Rate, Rates

_Absent = Literal["number", "company", "place", "name", "term", "employment", "condition"]
Kind = Literal[_Absent, "negation", "job", "party"]
KINDS: tuple[Kind, ...] = get_args(Kind)

TERM = re.compile(r"[一-鿿ァ-ヺー々]{2,}|[a-z][a-z-]{2,}")
"""A compound noun or an English word, in folded text."""

_NOT_LETTERS = re.compile(r"[^\w+#]|_")
_WORD_START, _WORD_END = re.compile("(?<![a-z])"), re.compile("s?(?![a-z])")
_STRINGS_KEPT = 50
_SENTENCE_END = re.compile(r"[。!?;\n]|\.(?: |$)")
# Only this much on each side of a mention is read, which keeps the time linear.
_CONTEXT_CHARS = 90
_LIST_NUMBER = re.compile("[①-⑳]")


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

    def __init__(self, text: str, analyzer: Analyzer) -> None:
        self.text, self.analyzer = text, analyzer

    @cached_property
    def folded(self) -> str:
        # NFKC would turn ① into a digit, and lower() would make İ two characters.
        return fold(_LIST_NUMBER.sub("\n", self.text).replace("İ", "I"))

    @cached_property
    def _letters(self) -> str:
        return letters(self.text)

    def mention(self, start: int, end: int) -> Mention:
        before = _SENTENCE_END.split(self.folded[max(start - _CONTEXT_CHARS, 0) : start])[-1]
        rest = self.folded[end : end + _CONTEXT_CHARS]
        after = _SENTENCE_END.split(rest)[0]
        answer = rest[len(after) + 1 :] if rest.startswith("?", len(after)) else None
        return Mention(before, self.folded[start:end], after, answer)

    def find(self, pattern: re.Pattern[str]) -> Iterator[Mention]:
        return (self.mention(*match.span()) for match in pattern.finditer(self.folded))

    def find_word(self, word: str) -> Iterator[Mention]:
        """Mentions of a folded word. An English one may be plural, but not part of another."""
        # Compiling a pattern for each word would take longer than the search.
        text, position = self.folded, 0
        while (start := text.find(word, position)) >= 0:
            end, position = start + len(word), start + 1
            if not word.isascii() or (
                _WORD_START.match(text, start) and _WORD_END.match(text, end)
            ):
                yield self.mention(start, end)
                position = max(position, end)

    def finding(self, kind: Kind, start: int, end: int) -> Finding:
        """For a headline, which must be in NFKC for its offsets to be those of `folded`."""
        return Finding(kind, self.text[start:end], start, end)

    def mentions(self, name: str) -> bool:
        """Latin-script names must match whole words: JavaScript doesn't mention Java."""
        key = letters(name)
        if key not in self._letters and key.removesuffix("s") not in self._letters:
            return False
        if not key.isascii():
            return True
        pattern = r"[\W_]{0,3}".join(map(re.escape, key.removesuffix("s") or key))
        ending = r"(?:\W?s|es)?(?![a-z#]|\+\+)" if key[-1:].isalpha() else ""
        # The dot belongs to .NET, as the signs do to C# and C++.
        start = "(?<![a-z.])" if name.lower() == "net" else "(?<![a-z])"
        return bool(re.search(f"{start}{pattern}{ending}", self.folded))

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
            return bool(re.search(rf"\b{gap.join(acronym)}", self.text))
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
