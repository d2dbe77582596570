"""The rule for a headline's number: the posting's equal number must count the same thing."""

import re
from functools import lru_cache

from jobmtl.guards.claims import Claim
from jobmtl.guards.findings import Finding, Reason, best_finding
from jobmtl.guards.objections import Comparison, denial, has_any, telling_words
from jobmtl.guards.quantities import Quantity
from jobmtl.guards.tokens import Token

_TIME_UNITS = ("日", "時間", "時", "回", "連")
_LEVEL_WORDS = ("level", "grade", "tier", "band", "class")
_OF_THE_EMPLOYER = ("創業", "設立", "従業員", "社員")
_DAYS = re.compile(" days")
_NAME = re.compile(r"\d[dg]")  # 3D and 5G count nothing.
_MAX_PAY = 10**8
_WAGES = frozenset(["wage", "base", ""])


def check_number(claim: Claim, pair: Comparison) -> Finding:
    said = claim.mention
    assert isinstance(said, Quantity)

    def objection(fact: Quantity) -> Reason | None:
        if not (fact.states(said) and _counts_the_same(said, fact)):
            return Reason.DIFFERENT
        if fact.is_money and (_adds_what_is_included(said, fact) or _has_rival(said, fact, pair)):
            return Reason.DIFFERENT
        if said.before.endswith(_OF_THE_EMPLOYER) and fact.grammar.is_workplace(fact) is False:
            return Reason.OTHER_PARTY
        # Only pay and working time are given to a job, or on a condition.
        if not (fact.is_money or fact.unit in _TIME_UNITS or _DAYS.match(fact.after)):
            return None
        reason = (None if said.is_denied else denial(fact)) or pair.limits(said, fact)
        if reason == Reason.OTHER_JOB and fact.value >= _MAX_PAY:
            return None  # The employer's sales or funding.
        if reason == Reason.CONDITIONAL and _is_lowest_wage(fact, pair):
            return None
        return reason or (Reason.CONDITIONAL if _drops_premium(said, fact, pair) else None)

    return best_finding(claim, pair.facts.of_value(said), objection)


def _counts_the_same(said: Quantity, fact: Quantity) -> bool:
    """The 10時間 of 残業月10時間 must be about overtime, and the 2 of Level 2 a level."""
    before = [t for t in said.sentence.tokens[: said.words.start][-2:] if t.text not in "週月年"]
    if not before or said.is_money or _NAME.fullmatch(said.text):
        return True
    if before[-1].text in _LEVEL_WORDS:
        return fact.before.rstrip(" -:").endswith(before[-1].text)
    term = before[-1].term
    if term is None or term.kind != "condition":
        return True
    if term.name == "週休" and fact.is_weekly_rest:
        return True
    # The nearest condition before the number is its subject: 昇給年2回、賞与年1回.
    earlier = reversed(fact.sentence.tokens[: fact.words.start])
    subject = next((t.text for t in earlier if t.term and t.term.kind == "condition"), None)
    return has_any(subject or f"{fact.surroundings} {fact.after[:8]}", term.evidence)


def _adds_what_is_included(said: Quantity, fact: Quantity) -> bool:
    """月給26万円+固定残業代5万円, where the 26万円 has the 5万円 in it."""
    is_added = re.search(r"円\+[^円]*$", said.before) and "基本給" not in said.before
    return bool(is_added and re.search("内訳|含[むまみ]|込み", fact.sentence.context))


def _has_rival(said: Quantity, fact: Quantity, pair: Comparison) -> bool:
    """Whether another amount fits the headline better: the 日給, or the wage for 研修中."""
    others = [amount for amount in pair.facts.amounts if amount.value != fact.value]
    if said.period and not fact.period and any(amount.period == said.period for amount in others):
        return True
    claimed = (claim.mention for claim in pair.headline.claims)
    if sum(isinstance(mention, Quantity) and mention.is_money for mention in claimed) > 1:
        return False  # The headline's words may belong to its other amount.

    def fit(amount: Quantity) -> set[str]:
        return {word.text for word in pair.shared(_words_around(amount))}

    return any(_are_comparable(other, fact) and fit(other) > fit(fact) for other in others)


def _are_comparable(one: Quantity, other: Quantity) -> bool:
    kinds, periods = {one.pay_kind, other.pay_kind}, {one.period, other.period} - {""}
    return (len(kinds) == 1 or kinds <= _WAGES) and len(periods) < 2


def _alike(fact: Quantity, pair: Comparison) -> list[Quantity]:
    """The posting's amounts of the same kind and period, itself included."""
    kind = fact.pay_kind, fact.period
    return [amount for amount in pair.facts.amounts if (amount.pay_kind, amount.period) == kind]


def _is_lowest_wage(fact: Quantity, pair: Comparison) -> bool:
    """Everyone gets at least the lowest of several wages, whatever its condition."""
    wages = [wage.value for wage in _alike(fact, pair)] if fact.pay_kind == "wage" else []
    return len(wages) > 1 and fact.value == min(wages)


def _drops_premium(said: Quantity, fact: Quantity, pair: Comparison) -> bool:
    """Whether a higher wage is quoted without the words that earn it: 深夜, "for nights"."""
    is_wage = fact.is_money and fact.pay_kind in _WAGES
    if not is_wage or pair.headline.is_hedged or said.bound == "ceiling":
        return False
    for lower in _alike(fact, pair):
        if lower.value < fact.value and not (lower.condition or pair.other_job(lower)):
            common = {word.text for word in _words_around(lower)}
            own = [word for word in _words_around(fact) if word.text not in common]
            if own and not pair.shared(own):
                return True
    return False


def _words_around(amount: Quantity) -> list[Token]:
    """Those that say whom or what an amount is for: 未経験, 深夜, "referral"."""
    text = re.split(r"[円。$£€]", amount.before[-24:])[-1]
    if not amount.sentence.is_japanese:
        text = re.split("[,;.] ", text)[-1] + re.split(r"[,;.$£€]| plus | and |\+", amount.after)[0]
    return _words_but_numbers(text)


@lru_cache(maxsize=256)
def _words_but_numbers(text: str) -> list[Token]:
    return [word for word in telling_words(text) if not word.is_number]
