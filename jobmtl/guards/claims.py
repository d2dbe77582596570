"""Claims of several words, each of which a posting may have without making the claim."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import cached_property

from jobmtl.guards.wording import wording
from jobmtl.text.hashing import is_content
from jobmtl.text.words import Words

_LONGEST_NAME = 8
_LEGAL_FORM = re.compile(
    r"株式会社|有限会社|合同会社|\([株有同]\)|(一般|公益)?(社団|財団|医療|学校|社会福祉)法人"
    r"|\b(inc|llc|ltd|co|corp|corporation|limited|gmbh|plc)\b"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_SIGNS = frozenset("%$¥£€")
_NEGATIONS = frozenset("未不非")
_RANGE_MARKS = frozenset("~〜-−–ー")
# Words between a qualifier and its subject that a posting may add: 未経験の方も大歓迎.
_QUALIFIER_REACH = 3


def is_number(key: str) -> bool:
    return key[0].isdigit() or key.isnumeric()


def company_key(name: str) -> str:
    """Without its legal form, width, case, spaces and marks."""
    return _NOT_LETTERS.sub("", _LEGAL_FORM.sub("", unicodedata.normalize("NFKC", name).lower()))


class SourceSupport:
    """What one posting says."""

    def __init__(self, posting: Words, companies: Container[str]) -> None:
        self._posting = posting
        self._companies = companies
        self._names: dict[str, bool] = {}

    def unbacked(self, keys: Sequence[str]) -> list[str]:
        """For each claim of an output that the posting doesn't make, the word that it hangs on."""
        return [*self._unbacked_names(keys), *self._unbacked_bonds(keys)]

    def _unbacked_names(self, keys: Sequence[str]) -> Iterator[str]:
        words, claims = [key for key in keys if key.isalnum()], wording().claims
        for start in range(len(words)):
            name = ""
            for word in words[start : start + _LONGEST_NAME]:
                name += word
                if (name in claims or name in self._companies) and not self._affirms(name, keys):
                    yield words[start]

    def _affirms(self, name: str, keys: Sequence[str]) -> bool:
        if name not in self._names:
            self._names[name] = _is_affirmed(name, self._letters)
        # A denial may be repeated, as in 残業なし, which is checked as a qualifier.
        return self._names[name] or (
            name in self._letters and not _is_affirmed(name, _letters_of(keys))
        )

    def _unbacked_bonds(self, keys: Sequence[str]) -> Iterator[str]:
        """A number with the words on either side of it, and a qualifier with its subject."""
        lists = wording()
        if not any(is_number(key) or key in lists.qualifiers for key in keys):
            return
        terms, first = [term.strip("。") for term in _terms(keys)], 0
        for at, term in enumerate(terms):
            if term in lists.qualifiers and any(before := terms[max(at - 2, 0) : at]):
                subject = re.escape(before[-1] or before[0])
                gap = rf"([^\s。]+ ){{0,{_QUALIFIER_REACH}}}"
                if not re.search(rf" {subject} {gap}\S?{re.escape(term)} ", self._terms):
                    yield term
            elif term and is_number(term) and at >= first:
                first = at + 1
                while first < len(terms) and terms[first] and is_number(terms[first]):
                    first += 1
                bounded = any(term in lists.bounds for term in terms[first + 1 : first + 2])
                claim = " ".join(filter(None, terms[max(at - 1, 0) : first + 1 + bounded]))
                if f" {claim} " not in self._terms:
                    yield next(key for key in keys if is_number(key) and term.startswith(key))

    @cached_property
    def _letters(self) -> str:
        return _letters_of(self._posting.keys)

    @cached_property
    def _terms(self) -> str:
        return f" {' '.join(filter(None, _terms(self._posting.keys)))} "


def _letters_of(keys: Sequence[str]) -> str:
    """With spaces only between Latin words, and a line break for a full stop."""
    parts = (f" {key} " if key.isascii() else key for key in keys if key.isalnum() or key in "。.")
    return "".join(parts).replace("  ", " ")


def _is_affirmed(name: str, letters: str) -> bool:
    lists = wording()
    return any(
        not lists.denied_before.search(letters[max(found.start() - 24, 0) : found.start()])
        and not lists.denied_after.match(letters[found.end() : found.end() + 24])
        for found in re.finditer(" ?".join(map(re.escape, name)), letters)
    )


def _terms(keys: Sequence[str]) -> list[str]:
    """Words that can be part of a claim, and "" for any other. 1,500, 3〜5 and 未経験 are one."""
    lists, terms, joined = wording(), list[str](), False
    for key, following in zip(keys, [*keys[1:], " "], strict=True):
        between_digits = terms and terms[-1][-1:].isdigit() and following[0].isdigit()
        if between_digits and (key in ",.:" or key in _RANGE_MARKS):
            terms[-1] += "~" if key in _RANGE_MARKS else key.strip(",")
            joined = True
        elif key in ".#" and following[0].isdigit() and terms and terms[-1]:
            continue  # No.1 is one claim
        elif joined or (terms and terms[-1] in _NEGATIONS and is_content(key)):
            terms[-1] += key
            joined = False
        else:
            counts = is_content(key) or key in _SIGNS or key in lists.qualifiers or key == "。"
            terms.append(key if counts or key in lists.bounds else "")
    return terms
