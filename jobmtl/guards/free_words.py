"""Which words an output may have though its posting hasn't.

A fact about a job is nearly always in the body too, and a name belongs to few companies. What is
left is the board's own wording: particles, 募集, the label of a series.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from jobmtl.guards.claims import is_number
from jobmtl.guards.wording import wording
from jobmtl.schema import TextTask
from jobmtl.text.hashing import is_content
from jobmtl.text.tokenizer import Language, open_tagger

Kind = Literal["glue", "ordinary", "maybe_name", "name"]

_MIN_COMPANIES = 3
# Where companies aren't known, one of them could have written this share of the postings.
_MIN_SHARE_OF_POSTINGS: dict[Kind, float] = {"glue": 0, "ordinary": 0.002, "maybe_name": 0.01}
_OFTEN, _NEARLY_ALWAYS = 0.5, 0.85
# An English word that ends this share of its titles names the kind of job: Analyst, Driver.
_HEAD_SHARE = 0.25
_UNITS = re.compile("[%$¥£€]")


@dataclass(frozen=True)
class Use:
    """One past output."""

    keys: Sequence[str]
    unbacked: Container[str]
    """Those that its body lacks."""
    company: str | None


def free_words(
    uses: Sequence[Use], task: TextTask, language: Language, lower_case: Container[str]
) -> set[str]:
    """`lower_case` holds the words that bodies at times write without a capital."""
    counts, unbacked, lasts = Counter[str](), Counter[str](), Counter(u.keys[-1] for u in uses)
    users: defaultdict[str, set[Hashable]] = defaultdict(set)
    named = 2 * sum(use.company is not None for use in uses) > len(uses)
    for row, use in enumerate(uses):
        for key in set(use.keys):
            counts[key] += 1
            unbacked[key] += key in use.unbacked
            if (key in use.unbacked or not is_content(key)) and (use.company or not named):
                users[key].add(use.company if named else row)
    companies = len({use.company for use in uses} - {None}) if named else len(uses)
    tagger = open_tagger() if language == "ja" else None

    def is_free(key: str) -> bool:
        kind, spread = _kind(key, tagger, lower_case), len(users[key])
        if kind == "name":
            return False
        if (language, task, kind) == ("en", "phrase", "ordinary"):
            return True
        needed = min(_MIN_COMPANIES, companies)
        if spread < max(needed, 0 if named else _MIN_SHARE_OF_POSTINGS[kind] * len(uses)):
            return False
        share = unbacked[key] / counts[key]
        if kind == "maybe_name" and language == "en":
            # No dictionary here knows English places, which headlines often add to a body.
            return task == "phrase" and share >= _OFTEN
        if kind == "maybe_name":
            return share >= _NEARLY_ALWAYS
        # A body often describes a kind of job without naming it.
        names_job = task == "phrase" or (
            language == "en" and lasts[key] >= _HEAD_SHARE * counts[key]
        )
        return kind == "glue" or names_job or share >= _OFTEN

    marks = [key for key in counts if not any(map(str.isalnum, key)) and not _UNITS.match(key)]
    return {*filter(is_free, list(users)), *marks}


def _kind(key: str, tagger: Any, lower_case: Container[str]) -> Kind:
    if is_number(key) or key in wording().claims or _UNITS.match(key):
        return "name"
    if tagger is None or key.isascii():
        if not is_content(key):
            return "glue"
        return "ordinary" if key in lower_case else "maybe_name"
    nodes = tagger(key)
    if any(node.is_unk for node in nodes):
        return "maybe_name"
    nouns = {node.feature[1] for node in nodes if node.feature[0] == "名詞"}
    if "固有名詞" in nouns:
        return "name"
    return "ordinary" if nouns - {"代名詞", "非自立"} else "glue"
