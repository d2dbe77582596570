"""Learns the free words: those that the decoder may write even if its posting lacks them.

A fact about a job is nearly always in the body too, and a name is used by few companies. The other
words are the board's own wording: particles, 募集, the label of a series.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from jobmtl.guards.wording import wording
from jobmtl.schema import TextTask
from jobmtl.text.hashing import is_content, is_number
from jobmtl.text.tokenizer import Language, open_tagger

# "glue" is a function word. "name" also covers numbers, units and listed claims.
WordClass = Literal["glue", "ordinary", "maybe_name", "name"]

_MIN_COMPANIES = 3
# On a small board, a few headlines that overstate their postings mustn't make a noun free.
_MIN_USERS_OF_A_NOUN = 10
# Without company names, a word must be in more postings than one company is likely to write.
_MIN_SHARE: dict[WordClass, float] = {"glue": 0, "ordinary": 0.002, "maybe_name": 0.01}
_OFTEN, _NEARLY_ALWAYS = 0.5, 0.85
# An English word that comes last in this share of its titles is a job noun: Analyst, Driver.
_HEAD_SHARE = 0.25
_UNITS = re.compile("[%$¥£€]")


@dataclass(frozen=True)
class TrainingOutput:
    """One past output."""

    keys: Sequence[str]
    not_in_body: Container[str]
    company: str | None


def free_words(
    outputs: Sequence[TrainingOutput],
    task: TextTask,
    language: Language,
    lower_case: Container[str],
) -> set[str]:
    """`lower_case` has the words that some bodies write in lower case, so probably not names."""
    counts, absent, lasts = Counter[str](), Counter[str](), Counter(u.keys[-1] for u in outputs)
    users: defaultdict[str, set[Hashable]] = defaultdict(set)
    by_company = 2 * sum(output.company is not None for output in outputs) > len(outputs)
    for row, output in enumerate(outputs):
        for key in set(output.keys):
            counts[key] += 1
            absent[key] += key in output.not_in_body
            if (key in output.not_in_body or not is_content(key)) and (
                output.company or not by_company
            ):
                users[key].add(output.company if by_company else row)
    companies = len({output.company for output in outputs} - {None}) if by_company else len(outputs)
    tagger = open_tagger() if language == "ja" else None

    def is_free(key: str) -> bool:
        word_class, user_count = _classify(key, tagger, lower_case), len(users[key])
        if word_class == "name":
            return False
        if (language, task, word_class) == ("en", "phrase", "ordinary"):
            return True
        needed = min(_MIN_COMPANIES, companies)
        if user_count < max(needed, 0 if by_company else _MIN_SHARE[word_class] * len(outputs)):
            return False
        absent_share = absent[key] / counts[key]
        if word_class == "maybe_name" and language == "en":
            # Headlines often add a place name, and there is no English dictionary to detect one.
            return task == "phrase" and absent_share >= _OFTEN
        if word_class == "maybe_name":
            is_established = task == "phrase" or user_count >= _MIN_USERS_OF_A_NOUN
            return is_established and absent_share >= _NEARLY_ALWAYS
        # A body often describes a kind of job without naming it.
        is_job_noun = language == "en" and lasts[key] >= _HEAD_SHARE * counts[key]
        if word_class == "glue" or task == "phrase" or is_job_noun:
            return True
        is_established = key in wording().stock or user_count >= _MIN_USERS_OF_A_NOUN
        return is_established and absent_share >= _OFTEN

    symbols = [key for key in counts if not any(map(str.isalnum, key)) and not _UNITS.match(key)]
    return {*filter(is_free, list(users)), *symbols}


def _classify(key: str, tagger: Any, lower_case: Container[str]) -> WordClass:
    term = wording().terms.get(key)
    if is_number(key) or _UNITS.match(key) or (term and term.is_a_claim):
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
