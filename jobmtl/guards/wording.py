"""The lists and patterns of `wording.yaml`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Wording:
    claims: frozenset[str]
    qualifiers: frozenset[str]
    bounds: frozenset[str]
    loose_ends: frozenset[str]
    denied_before: re.Pattern[str]
    denied_after: re.Pattern[str]
    sex_or_age: re.Pattern[str]


@cache
def wording() -> Wording:
    lists = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    word_lists = ("claims", "qualifiers", "bounds", "loose_ends")
    return Wording(
        **{name: frozenset(lists[name].split()) for name in word_lists},
        denied_before=re.compile(lists["denied_before"]),
        denied_after=re.compile(lists["denied_after"]),
        sex_or_age=re.compile("|".join(lists["sex_or_age"]), re.IGNORECASE),
    )
