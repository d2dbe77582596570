"""What an amount of money is for, and whether it is the top of a range."""

import re

from jobmtl.evaluation.audit.modality import Mention

_KIND = re.compile(
    r"(?P<hour>時給|時間給|hourly|(?:per |an |/ ?)(?:hour|hr|h)\b)"
    r"|(?P<day>日給|日当|日額|daily|day rate|(?:per |a |/ ?)day)"
    r"|(?P<week>週給|weekly|(?:per |a |/ ?)week)"
    r"|(?P<month>月給|月収|月額|基本給|初任給|monthly|pcm|(?:per |a |/ ?)month)"
    r"|(?P<year>年収|年俸|annual|(?:per |a |/ ?)(?:year|yr|annum))"
    r"|(?P<piece>1(?:件|個|コマ|本)(?:あたり|につき))"
    r"|(?P<wage>給与|給料|賃金|salary|wage|base)"
    r"|(?P<bonus>賞与|ボーナス|祝い?金|インセンティブ|歩合|報奨金|bonus|commission)"
    r"|(?P<allowance>手当|交通費|補助|支[援度]金|allowance|stipend|reimburs|relocation|budget)"
    r"|(?P<cost>売上|年商|資本金|手数料|残業代|料金|価格|[会寮]費|revenue|fee\b)"
)
_NOT_WAGES = {"bonus", "allowance", "cost"}
# The kind may follow the amount ($20 an hour, 5万円の祝い金). If not, it is the last one before it.
_KIND_AFTER = re.compile(r"円の\w{1,6}|(?:(?! plus | and | with | - )[ -'\-./0-~–]){1,30}")
_TOP_BEFORE = re.compile(
    r"(?:(?:上限|最大|最高|max\w*|up to|no more than)[はでもが:\s]*(?:[時日月年][給収俸])?|[~〜]"
    r"|[\d万千円k]\s*(?:[–—-]|から|to)|between \S+ and)\s*$"
)
_TOP_AFTER = re.compile(r"円?\s*(?:まで|迄|以下|以内|[がを]上限|max)")
_FLOOR_AFTER = re.compile(r"円?\s*(?:[~〜]|から|より|以上|スタート|(?:[–—-]|to) ?[$£€]?\d)")
_REACHABLE = re.compile("円?(?:も|可|を?目指)")


def is_same_pay(claim: Mention, fact: Mention) -> bool:
    """Whether two equal amounts are the same kind of pay, and the same end of a range."""
    claimed, stated = _kinds(claim), _kinds(fact)
    if claimed and stated and claimed & _NOT_WAGES != stated & _NOT_WAGES:
        return False
    periods = [kinds - _NOT_WAGES - {"wage"} for kinds in (claimed, stated)]
    if all(periods) and periods[0].isdisjoint(periods[1]):
        return False
    if _is_top(claim):
        return _is_top(fact) or not _FLOOR_AFTER.match(fact.after)
    return not _is_top(fact) or bool(_REACHABLE.match(claim.after))


def _kinds(amount: Mention) -> set[str | None]:
    after = list(_KIND.finditer(match[0])) if (match := _KIND_AFTER.match(amount.after)) else []
    return {kind.lastgroup for kind in after or list(_KIND.finditer(amount.before))[-1:]}


def _is_top(amount: Mention) -> bool:
    return bool(_TOP_BEFORE.search(amount.before) or _TOP_AFTER.match(amount.after))
