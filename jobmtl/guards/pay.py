"""What an amount of money is: a wage, a bonus or a price, and for what period."""

import re

from jobmtl.guards.wording import any_of


def _named_groups(patterns: dict[str, str]) -> str:
    return "|".join(f"(?P<{name}>{any_of(words).pattern})" for name, words in patterns.items())


PAY_KIND = re.compile(
    _named_groups(
        {
            "bonus": "賞与 ボーナス 祝い?金 一時金 支度金 退職金 bonus sign.on",
            "raise": "昇給 上乗せ",
            "allowance": """手当 残業代 交通費 補助 支援金 歩合 インセンティブ 紹介
                allowance stipend differential commission tips reimburse relocation""",
            "price": """売上 売り上げ 年商 資本金 調達 単価 価格 料金 予算 家賃 [^通]費
                revenue budget funding price worth sales_of""",
            "income": r"月収 総額 earnings \bote\b on.target equivalent_salary \bfte\b",
            "base": "基本給",
            "wage": r"""時給 時間給 日給 日当 月給 年収 年俸 給与 給料 賃金 固定給 初任給
                総支給 報酬 salary \bpays?\b wage \brate\b \bbas(e|ic)\b \bearn compensation""",
        }
    )
)
# A claim of the first kind is also true of the others: a 月給 is part of the 月収.
INCLUDES = {"income": ("wage", "base"), "wage": ("base",)}
_PAY_KIND_AFTER = re.compile(
    rf"(?:(?:ほど|程度)?の[^、。\d]{{0,5}}?|を(?:資金)?(?=調達)"
    rf"| (?:in )?(?:(?!plus|and|with)[a-z-]+ ){{0,2}}?(?=[a-z]))"
    f"(?:{PAY_KIND.pattern})"
)
_PERIOD_BEFORE = re.compile(
    _named_groups(
        {
            "hour": "時給 時間給 時間額 1時間 1h hourly",
            "day": "日給 日当 日額 1日 daily day_rate",
            "week": r"週給 週(?=[_\d]|$) weekly",
            "month": r"月給 月収 月額 月々 毎月 基本給 初任給 月(?=[_\d]|$) monthly",
            "year": "年収 年俸 年間 年額 annual yearly",
            "task": "[1一](回|件|コマ|個|レッスン|勤務|夜勤|本|枚) 半日 総額 合計",
        }
    )
)
PERIOD_AFTER = re.compile(
    r"[~+]? ?(?:/ ?|per |an? |each )?(?<=[/ ])(?:"
    + _named_groups(
        {
            "hour": "時間? h hr hour(ly)?",
            "day": "日 day daily shift",
            "week": "週 week(ly)? wk",
            "month": "月 month(ly)? mo",
            "year": "年 year(ly)? yr annum annually",
            "task": "回 件 コマ mile visit session class load job",
        }
    )
    + r")(?!\w)"
)
_IS_RAISE = re.compile(r"[をの ]?(?:アップ|up\b|上が|上乗せ|増|プラス|more|extra)")
_MONEY = re.compile("[円$£€]")


def kind_and_period(before: str, after: str) -> tuple[str, str]:
    """What the money is, and for what period. A word just after it beats the last one before."""
    # 月給(手当を含む)25万円 is a wage, and 月給とは別に3万円 is none.
    before = re.sub(r"\([^()]*\)|\w\wとは別", "", before)
    earlier_kind = _last(PAY_KIND, before)
    kind = _PAY_KIND_AFTER.match(after) or earlier_kind
    # In 月給20万円、賞与50万円 the month belongs to the first amount only.
    amount = _last(_MONEY, before[: earlier_kind.start()]) if earlier_kind else None
    period = PERIOD_AFTER.match(after) or _last(
        _PERIOD_BEFORE, before[amount.end() if amount else 0 :]
    )
    if _IS_RAISE.match(after) or re.search(r"(?<![円\d)])\+ ?$", before):
        return "raise", ""
    return (kind and kind.lastgroup) or "", (period and period.lastgroup) or ""


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return next(reversed([*pattern.finditer(text)]), None)
