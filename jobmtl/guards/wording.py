"""The guards' vocabulary: the terms of `terms.yaml`, and the word lists of `wording.yaml`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

TermKind = Literal["employment", "day", "condition", "skill", "job", "work", "degree"]

_BOUNDARY_AND_LETTER = re.compile(r"^\\b([a-z])(?![?*+{])")


class Term(NamedTuple):
    """What one spelling means."""

    kind: TermKind
    name: str
    """The first of its synonyms."""
    evidence: dict[str, bool]
    """The spellings that support it, each with whether it is an opposite, as 未経験 is of 経験."""

    @property
    def is_a_claim(self) -> bool:
        """Wherever it stands. A job is one only as the job on offer."""
        return self.kind not in ("job", "work", "degree")


@dataclass(frozen=True)
class Wording:
    terms: dict[str, Term]
    negators: frozenset[str]
    days_off: frozenset[str]
    qualifiers: frozenset[str]
    light: frozenset[str]
    hedges: frozenset[str]
    universals: frozenset[str]
    generic_jobs: frozenset[str]
    frames: frozenset[str]
    loose_ends: frozenset[str]
    sex_or_age: re.Pattern[str]
    predicates: frozenset[str]
    """The negators, days off and qualifiers: nouns that say something of the noun before."""
    stock: frozenset[str]
    """Words that make no claim in a headline."""
    listed: frozenset[str]
    """Every spelling above. Each is read as one word, however MeCab splits it."""


@cache
def wording() -> Wording:
    saved = _load("wording.yaml")
    terms = _read_terms(_load("terms.yaml"))
    lists = {name: frozenset(_spellings(words)) for name, words in saved["words"].items()}
    return Wording(
        terms,
        **lists,
        loose_ends=frozenset(saved["loose_ends"].split()),
        sex_or_age=re.compile("|".join(saved["sex_or_age"]), re.IGNORECASE),
        predicates=lists["negators"] | lists["days_off"] | lists["qualifiers"],
        stock=frozenset().union(*lists.values()),
        listed=frozenset().union(*lists.values(), terms),
    )


def any_of(alternatives: str) -> re.Pattern[str]:
    """A pattern from regular expressions that are separated by spaces. `_` stands for a space."""
    # `re` skips quickly through a text only if every alternative starts with a plain character.
    # So a leading word boundary is tested after the first letter.
    patterns = (_BOUNDARY_AND_LETTER.sub(r"\1(?<!\\w.)", p) for p in _spellings(alternatives))
    return re.compile(f"(?:{'|'.join(patterns)})")


def _read_terms(kinds: dict[TermKind, str]) -> dict[str, Term]:
    lines = [
        (kind, _with_opposites(synonyms), _with_opposites(narrower))
        for kind, text in kinds.items()
        for synonyms, _, narrower in (line.partition("<") for line in text.splitlines())
    ]
    synonyms_of = {word: synonyms for _, synonyms, _ in lines for word in synonyms}
    terms = {}
    for kind, synonyms, narrower in lines:
        evidence = {
            synonym: is_opposite
            for word, is_opposite in narrower.items()
            for synonym in synonyms_of.get(word, [word])
        }
        for word, is_opposite in synonyms.items():
            relative = {other: flag != is_opposite for other, flag in (evidence | synonyms).items()}
            terms[word] = Term(kind, next(iter(synonyms)), relative)
    return terms


def _with_opposites(words: str) -> dict[str, bool]:
    return {word.removeprefix("!"): word.startswith("!") for word in _spellings(words)}


def _spellings(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


def _load(name: str) -> Any:
    return yaml.safe_load(Path(__file__).with_name(name).read_bytes())
