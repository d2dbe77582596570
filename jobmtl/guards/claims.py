"""Checks multi-word claims, since a posting can contain each word without making the claim."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import cached_property

from jobmtl.guards.wording import wording
from jobmtl.text.hashing import is_content
from jobmtl.text.words import PAUSE, Words

_MAX_NAME_WORDS = 8
_LEGAL_FORM = re.compile(
    r"株式会社|有限会社|合同会社|\([株有同]\)|(一般|公益)?(社団|財団|医療|学校|社会福祉)法人"
    r"|\b(inc|llc|ltd|co|corp|corporation|limited|gmbh|plc)\b"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_UNIT_SIGNS = frozenset("%$¥£€")
_NEGATING_PREFIXES = frozenset("未不非")
_RANGE_MARKS = frozenset("~〜-−–ー")
# How many words a posting may put between a subject and its qualifier: 未経験の方も大歓迎.
_MAX_QUALIFIER_GAP = 3


def is_number(key: str) -> bool:
    return key[0].isdigit() or key.isnumeric()


def company_key(name: str) -> str:
    """A company's name, ignoring its legal form, width, case, spaces and punctuation."""
    return _NOT_LETTERS.sub("", _LEGAL_FORM.sub("", unicodedata.normalize("NFKC", name).lower()))


class SourceSupport:
    """Tests an output's claims against one posting."""

    def __init__(self, posting: Words, companies: Container[str]) -> None:
        self._posting = posting
        self._companies = companies
        self._affirmed: dict[str, bool] = {}

    def unsupported(self, keys: Sequence[str]) -> list[str]:
        """The offending word of each claim in the output `keys` that the posting doesn't make."""
        return [*self._unsupported_names(keys), *self._unsupported_qualifiers_and_numbers(keys)]

    def _unsupported_names(self, keys: Sequence[str]) -> Iterator[str]:
        """Company names and the `claims` of `wording.yaml`, which may span several words."""
        words, claims = [key for key in keys if key.isalnum()], wording().claims
        for start in range(len(words)):
            name = ""
            for word in words[start : start + _MAX_NAME_WORDS]:
                name += word
                if (name in claims or name in self._companies) and not self._supports(name, keys):
                    yield words[start]

    def _supports(self, name: str, keys: Sequence[str]) -> bool:
        if name not in self._affirmed:
            self._affirmed[name] = _is_affirmed(name, self._posting_text)
        # An output may repeat the posting's denial. The qualifier rule checks one like 残業なし.
        return self._affirmed[name] or (
            name in self._posting_text and not _is_affirmed(name, _searchable_text(keys))
        )

    def _unsupported_qualifiers_and_numbers(self, keys: Sequence[str]) -> Iterator[str]:
        """A qualifier must occur near its subject, and a number with the words on either side."""
        lists = wording()
        if not any(is_number(key) or key in lists.qualifiers for key in keys):
            return
        terms, unit_at = [term.strip("。") for term in _claim_terms(keys)], 0
        for index, term in enumerate(terms):
            before = terms[max(index - 2, 0) : index]
            if term in lists.qualifiers and any(before):
                subject = re.escape(before[-1] or before[0])
                gap = rf"([^\s。]+ ){{0,{_MAX_QUALIFIER_GAP}}}"
                if not re.search(rf" {subject} {gap}\S?{re.escape(term)} ", self._posting_terms):
                    yield term
            elif term and is_number(term) and index >= unit_at:
                unit_at = index + 1
                while unit_at < len(terms) and terms[unit_at] and is_number(terms[unit_at]):
                    unit_at += 1
                end = unit_at + 1
                if end < len(terms) and terms[end] in lists.bounds:
                    end += 1
                claim = " ".join(filter(None, terms[max(index - 1, 0) : end]))
                if f" {claim} " not in self._posting_terms:
                    yield next(key for key in keys if is_number(key) and term.startswith(key))

    @cached_property
    def _posting_text(self) -> str:
        return _searchable_text(self._posting.keys)

    @cached_property
    def _posting_terms(self) -> str:
        return f" {' '.join(filter(None, _claim_terms(_numbers_apart(self._posting))))} "


def _numbers_apart(posting: Words) -> list[str]:
    """The posting's keys, with a pause that keeps "2, 3" from reading as 23, and "2. 3" as 2.3."""
    keys = list(posting.keys)
    for position in sorted([*posting.positions(","), *posting.positions(".")], reverse=True):
        before, after = keys[position - 1], "".join(keys[position + 1 : position + 2])
        # A thousands group is the same number even after a stray space: $45, 000.
        is_group = keys[position] == "," and len(after) == 3
        between_digits = before[-1].isdigit() and after[:1].isdigit()
        if between_digits and not is_group and posting.gap_before(position + 1):
            keys.insert(position + 1, PAUSE)
    return keys


def _searchable_text(keys: Sequence[str]) -> str:
    """The words and full stops joined, with spaces only around ASCII ones."""
    parts = (f" {key} " if key.isascii() else key for key in keys if key.isalnum() or key in "。.")
    return "".join(parts).replace("  ", " ")


def _is_affirmed(name: str, text: str) -> bool:
    """Whether `name` occurs in `text` at least once without being negated."""
    lists = wording()
    return any(
        not lists.denied_before.search(text[max(match.start() - 24, 0) : match.start()])
        and not lists.denied_after.match(text[match.end() : match.end() + 24])
        for match in re.finditer(" ?".join(map(re.escape, name)), text)
    )


def _claim_terms(keys: Sequence[str]) -> list[str]:
    """The words that a claim can contain, and "" for others. 1,500, 3〜5 and 未経験 are merged."""
    lists, terms, in_number = wording(), list[str](), False
    for key, following in zip(keys, [*keys[1:], " "], strict=True):
        between_digits = terms and terms[-1][-1:].isdigit() and following[0].isdigit()
        if between_digits and (key in ",.:" or key in _RANGE_MARKS):
            terms[-1] += "~" if key in _RANGE_MARKS else key.strip(",")
            in_number = True
        elif key in ".#" and following[0].isdigit() and terms and terms[-1]:
            continue  # No.1 is one claim
        elif in_number or (terms and terms[-1] in _NEGATING_PREFIXES and is_content(key)):
            terms[-1] += key
            in_number = False
        else:
            is_listed = key in _UNIT_SIGNS or key in lists.qualifiers or key in lists.bounds
            terms.append(key if is_content(key) or is_listed or key == "。" else "")
    return terms
