"""What a text is about: its rare, repeated words, and those of the part that describes the job."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import log, log1p
from typing import NamedTuple

from jobmtl.guards.sentences import Document, Sentence
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of
from jobmtl.spans.linear import Features, bucket, indicators

_ABOUT_THE_JOB = any_of("""
    業務 仕事 お任せ おまかせ 担当 募集 必須 応募 経験 スキル 求め 探し いただ お願い 資格 免許
    もらい
""")
# Each alternative starts with a plain character, which lets a search skip to the likely places.
_SURELY_THE_JOB = any_of("""
    募集 お任せ 業務内容 仕事内容 必須 歓迎 応募 求め[るて] 探して ていただきます 経験$
    る方$ た方$ い方$ な方$
""")
_OPTIONAL = any_of("歓迎 尚可 なお可 あれば 環境 技術スタック ツール")
_QUOTED_NAME = re.compile(r"[「『]([^「『」』をがはに]{2,20})[」』]")
# A sentence that isn't about the job ends the job's section if this many more follow it.
_SECTION_GAP, _HEADING_REACH = 4, 10
_PARTS = 5


def is_about_the_job(sentence: Sentence) -> bool:
    """Its duties or requirements, and not the company, or what would be nice to have."""
    return bool(_ABOUT_THE_JOB.search(sentence.context)) and not _OPTIONAL.search(sentence.labels)


def job_section(document: Document) -> range:
    """The run of sentences that is most about the job, whatever the board's headings are."""
    best, best_total, start, total = range(len(document)), 0.0, 0, 0.0
    for sentence in document:
        if total <= 0:
            start, total = sentence.number, 0
        is_sure = _SURELY_THE_JOB.search(sentence.text) or _SURELY_THE_JOB.search(sentence.labels)
        total += 1 if is_sure else -1 / _SECTION_GAP
        if total > best_total:
            best, best_total = range(start, sentence.number + 1), total
    # The sentences that introduce the duties often name the product.
    reach = min(_HEADING_REACH, len(document) // _PARTS)
    earlier = range(max(best.start - reach, 0), best.start)
    return range(next((n for n in earlier if document[n].is_heading), best.start), best.stop)


class SectionedDocument(Document):
    """Hooks, titles and internships all need the job's section, so it is found once."""

    @cached_property
    def section(self) -> range:
        return job_section(self)


def place_of(sentence: Sentence, section: range) -> str:
    number = sentence.number
    return "before" if number < section.start else "inside" if number in section else "after"


class _Word(NamedTuple):
    rarity: float
    log_count: float
    topicality: float
    spread: float
    """Its rarity, times the log of how many fifths of the text have it."""
    rarity_in_focus: float
    """Zero if it isn't there."""
    is_in_focus: bool


class Topics:
    def __init__(self, document: Document, rarity: Mapping[str, float], focus: range) -> None:
        """`rarity` is each word's idf, up to 1. `focus` is the job's section, or the lead."""
        self.focus, self._document, self._rarity = focus, document, rarity
        text, step = document.text, -(-len(document.text) // _PARTS) or 1
        self._parts = [text[start : start + step] for start in range(0, len(text), step)]
        self._focus_text = "\n".join(document[n].text for n in focus if n < len(document))
        self._names = set(_QUOTED_NAME.findall(document.text))
        self._names_in_focus = {name for name in self._names if name in self._focus_text}
        self._words: dict[str, _Word] = {}
        self._naming = {
            case: self._naming_features(*case) for case in product((False, True), repeat=2)
        }

    def features(self, text: str, tokens: Sequence[Token]) -> Features:
        """Of a span and its content words. Most false headlines quote the wrong product."""
        words = [self._words.get(token.text) or self._word(token) for token in tokens]
        rarities, log_counts, topicalities, spreads, in_focus, _ = zip(*words, strict=True)
        total_rarity, lower = sum(rarities), text.lower()
        is_named = "「" in text or "『" in text
        has_its_name = any(map(lower.__contains__, self._names_in_focus))
        return {
            "mean rarity": total_rarity / len(words),
            "top rarity": max(rarities),
            "total rarity": log1p(total_rarity),
            "mean count": sum(log_counts) / len(words),
            "top topicality": max(topicalities),
            "total topicality": log1p(sum(topicalities)),
            "spread": max(spreads),
            "repeated": log(self._document.text.count(lower[:-1]) or 1),
            "share in focus": sum(in_focus) / max(total_rarity, 0.1),
            "rarest in focus": max(in_focus),
            "head in focus": words[-1].is_in_focus,
            **self._naming[is_named, has_its_name],
        }

    def _naming_features(self, is_named: bool, has_its_name: bool) -> Features:
        case = f"named {is_named} in focus {has_its_name}"
        return indicators(
            f"{case} of {min(len(self._names_in_focus), 2)}",
            f"{case} among {bucket(len(self._names))}",
        )

    def _word(self, token: Token) -> _Word:
        """It is counted as text, so that the rest of the document needn't be parsed."""
        text = token.text[1:-1].partition("(")[0] if "quoted" in token.tags else token.text
        rarity, count = self._rarity.get(token.lemma, 1.0), self._document.text.count(text)
        parts = sum([text in part for part in self._parts]) if count > 1 else 1
        log_count, is_in_focus = log(count or 1), text in self._focus_text
        self._words[token.text] = word = _Word(
            rarity,
            log_count,
            topicality=rarity * log_count,
            spread=rarity * log(parts or 1),
            rarity_in_focus=rarity * is_in_focus,
            is_in_focus=is_in_focus,
        )
        return word
