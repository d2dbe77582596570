"""Reasons why a fact doesn't support a claim about the same thing. None means that it does."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass

from jobmtl.guards.claims import Headline
from jobmtl.guards.facts import Facts
from jobmtl.guards.findings import Reason
from jobmtl.guards.mentions import Mention
from jobmtl.guards.ownership import JobNumbers
from jobmtl.guards.quantities import Quantity
from jobmtl.guards.tokens import Token, tokenize
from jobmtl.guards.wording import any_of, wording
from jobmtl.text.caching import cached_property

# A term before one of these isn't itself on offer: 正社員登用, 在宅医療, 夜勤手当.
_OTHER_HEAD = any_of("""
    手当 代 費 経験 歴 登用 医療 介護 看護 療養 会議 面接 面談 商談 希望者 向け 比率 率 コント
    センシ
""")
_OF_THE_EMPLOYER = ("上場", "大手", "外資", "全国")
_REQUIREMENTS = ("経験", "資格")
_PAY_WORD = re.compile(
    "給|収|円|額|通常|のみ|だけ|^(?:hour|year|month|salary|wage|rate|pays|earn|start)"
)


@dataclass
class Comparison:
    """One headline beside one posting. `said` is the headline's mention, `fact` the posting's."""

    headline: Headline
    facts: Facts
    free: Container[str]

    def polarity(self, said: Mention, fact: Mention) -> Reason | None:
        if (fact.is_denied != is_opposite(said, fact)) != said.is_denied:
            return Reason.CONTRADICTED
        if not fact.is_denied and fact.grammar.is_in_doubt(fact):
            return Reason.CONTRADICTED
        return Reason.OTHER_PARTY if fact.grammar.is_elsewhere(fact) else None

    def other_meaning(self, said: Mention, fact: Mention) -> Reason | None:
        """The posting uses a term otherwise than the headline does."""
        term, text, grammar = said.term, self.headline.document.text, fact.grammar
        assert term is not None
        if term.kind == "skill" and not (said.is_denied or grammar.is_elsewhere(fact)):
            return denial(fact)
        if fact.head not in text and _OTHER_HEAD.match(fact.head):
            is_prospect = self.headline.is_hedged and fact.head in wording().hedges
            return None if is_prospect else Reason.DIFFERENT
        if reason := self.polarity(said, fact):
            return reason
        is_colleagues = grammar.is_colleague(fact) and not said.grammar.is_colleague(said)
        if term.kind == "employment" and is_colleagues:
            return Reason.OTHER_PARTY
        if term.name in _OF_THE_EMPLOYER and grammar.is_workplace(fact) is False:
            return Reason.OTHER_PARTY
        if term.kind == "condition" and not _has_prefix_of(said, fact):
            return Reason.DIFFERENT
        # サービス残業なし doesn't say 残業なし, though 指導経験は不問 does say 経験不問.
        is_narrower = said.is_denied and grammar.prefix(fact) not in text
        return Reason.WEAKER if is_narrower and term.name not in _REQUIREMENTS else None

    def other_job(self, fact: Mention) -> Reason | None:
        owners = self.facts.ownership.owners(fact) if self._advertised else None
        return Reason.OTHER_JOB if owners and owners.isdisjoint(self._advertised) else None

    def limits(self, said: Mention, fact: Mention) -> Reason | None:
        """The posting gives it to another job, more weakly, or on a condition."""
        if reason := self.other_job(fact):
            return reason
        for degree in said.degrees:
            # 平日のみ is a fair summary of hours that list only weekdays.
            applies = degree.name != "のみ" or (said.term and said.term.kind == "condition")
            applies = applies and not (degree.name == "必須" and said.is_denied)
            if applies and not has_any(fact.surroundings, degree.evidence):
                return Reason.WEAKER
        # A skill after "if" or 方は is still the job's.
        is_limited = fact.condition and not (said.term and said.term.kind == "skill")
        return Reason.CONDITIONAL if is_limited and not self._keeps_condition(said, fact) else None

    @cached_property
    def _advertised(self) -> JobNumbers:
        return self.facts.ownership.closest(self.headline.words)

    def _keeps_condition(self, said: Mention, fact: Mention) -> bool:
        """Whether the headline repeats the condition, or at least hedges."""
        headline, condition = self.headline, fact.condition
        if headline.is_universal:
            return False
        if headline.is_hedged or (isinstance(said, Quantity) and said.bound == "ceiling"):
            return True
        # 試用期間から has the words of 試用期間後, and says the opposite.
        if "後" in condition and not re.search(r"後|\d[年かヶ]|で", headline.document.text):
            return False
        states_one = bool(said.condition) or "は" in said.before
        words = [word for word in telling_words(condition) if word.text not in said.text]
        kept = self.shared(words)
        if states_one and (kept or not words):
            return True
        is_telling = any(word.is_number or word.term or word == words[-1] for word in kept)
        return is_telling or len(kept) > 1

    def shared(self, words: list[Token]) -> list[Token]:
        """Those that the headline has too, or a synonym of. 未経験 doesn't count for 経験者."""
        return [
            word
            for word in words
            for own in self.headline.tokens
            if word.name == own.name and not (word.term and word.term.evidence.get(own.lemma))
        ]


def denial(fact: Mention) -> Reason | None:
    return Reason.CONTRADICTED if fact.is_flatly_denied else None


def is_opposite(said: Mention, fact: Mention) -> bool:
    return bool(said.term and said.term.evidence.get(fact.tokens[0].lemma))


def telling_words(text: str) -> list[Token]:
    """The words that tell one condition from another."""
    return [
        token
        for token in tokenize(text)
        if token.pos in ("noun", "verb")
        and not (token.is_in(wording().stock) or token.tags & {"非自立", "接尾"})
        and (token.is_number or len(token.text) > (3 if token.text.isascii() else 1))
        and not _PAY_WORD.search(token.text)
    ]


def _has_prefix_of(said: Mention, fact: Mention) -> bool:
    """家族手当 doesn't support 住宅手当, even if 住宅 comes later in its sentence."""
    prefix = said.grammar.prefix(said)
    return prefix in (fact.before if fact.grammar.prefix(fact) else fact.sentence.context)


def has_any(text: str, words: Iterable[str]) -> bool:
    """The 0円 of 20,000円 doesn't count."""
    text = re.sub(r"(?<=[\d,])0", "", text)
    return any(word in text for word in words)
