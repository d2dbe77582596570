"""Finds numbers that the body lacks. Units must match too: 3名 doesn't support 週3日."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from jobmtl.evaluation.audit.findings import Body, Finding
from jobmtl.evaluation.audit.morphology import Word
from jobmtl.evaluation.audit.pay import is_same_pay

_SCALES = {"百": 100, "千": 1000, "万": 10**4, "億": 10**8, "k": 1000, "million": 10**6}
_ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELT = {
    word: value
    for words in (_ENGLISH, "nil i ii iii iv v", "〇 一 二 三 四 五 六 七 八 九")
    for value, word in enumerate(words.split())
}
# One pattern per unit, matching all its spellings.
_UNITS = [
    re.compile(rf"[\s+)-]*(?:{spellings})(?![a-z])")
    for spellings in (
        *("円|yen", "ドル|dollars?|usd", "%|パーセント|percent", "名|人|people", "歳|才"),
        *("時間|h|hrs?|hours?", "分|min|minutes?", "日|days?", "週|weeks?", "回|度|times"),
        *("[かヶヵカケ箇]月|months?", "年|yrs?|years?", "時|:00"),
        *("[かヶヵカケ箇]国", "メートル|m", "キロ|km|kg", "インチ|型|inch(?:es)?", "トン|t"),
    )
]
_DIGITS = r"\d{1,15}(?:,\d{3}(?!\d))*(?:\.\d{1,6})?"
_SCALE = r"[百千]?[万億]|千|k(?![a-z])|million"
_NUMBER = re.compile(
    rf"(?P<sign>[$£€¥]\s*)?(?:(?<!\d)(?P<digits>{_DIGITS})"
    rf"|(?<![a-z])(?P<spelt>{'|'.join(w for w in _SPELT if w.isascii())})(?![a-z])"
    rf"|(?P<kanji>[二三四五六七八九]?十[一二三四五六七八九]?|[一二三四五六七八九]))"
    rf"(?:\s*(?P<scale>{_SCALE})(?P<rest>\d,\d{{3}}|\d{{1,4}}千?)?)?"
)
_RANGE = re.compile(r"\s*(?:[~〜–—・、-]|から|to|or)\s*")
_SIGNS = {"$": "ドル", "¥": "円"}
# Prefixes that must match too: the 週 of 週3日 and 週休2日 (not the 月 of 5月3日), or "level".
_PERIOD = re.compile(r"(?<![\d今来先昨])(?<!\d )([週月年])[休間に]?\s*$")
_SERIES = re.compile(r"(?<![a-z])(vol|level|grade|tier)[.\s-]*$")
_PREFIX_WINDOW = 12
_PER_PERIOD = ("日", "回", "時間")


class _Quantity(NamedTuple):
    value: Decimal
    sign: str
    unit_texts: list[str]
    """Where the unit may be: the currency sign, the text after the number and after its range."""
    match: re.Match[str]


def unsupported_numbers(headline: Body, words: Sequence[Word], body: Body) -> Iterator[Finding]:
    facts: list[_Quantity] | None = None
    for claim in _quantities(headline.folded):
        start, end = claim.match.span()
        unit, length = _unit(claim, words)
        if not _is_claim(claim, headline.text, has_unit=unit is not None):
            continue
        can_recur = claim.unit_texts[-1].startswith(_PER_PERIOD)
        prefix = (_PERIOD if can_recur else _SERIES).search(claim.match.string, 0, start)
        facts = list(_quantities(body.folded)) if facts is None else facts
        equal = (f for f in facts if _supports(f, claim, unit, prefix[1] if prefix else ""))
        support = (body.mention(*fact.match.span()) for fact in equal)
        if (
            claim.sign
            or claim.unit_texts[-1].startswith(("円", "ドル"))
            or claim.match["scale"] == "万"
        ):
            amount = headline.mention(start, end)
            support = (
                fact
                for fact in support
                if is_same_pay(amount, fact) and not fact.needs_condition(headline.folded)
            )
        if not any(support):
            yield headline.finding("number", prefix.start() if prefix else start, end + length)


def _quantities(text: str) -> Iterator[_Quantity]:
    matches = list(_NUMBER.finditer(text))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        last = match
        if following and _RANGE.fullmatch(text, match.end(), following.start()):
            last = following
        written = match["digits"] or match["spelt"] or match["kanji"]
        tens, ten, ones = written.rpartition("十")
        value = Decimal(_SPELT.get(ones, ones.replace(",", "") or 0))
        value += 10 * _SPELT.get(tens, 1) if ten else 0
        scale = match["scale"] or last["scale"] or ""
        for part in [scale] if scale in _SCALES else scale:
            value *= _SCALES[part]
        if rest := match["rest"]:
            value += int(rest.rstrip("千").replace(",", "")) * (1000 if rest.endswith("千") else 1)
        sign = (match["sign"] or "").strip()
        ends = (match.end(), last.end())
        unit_texts = [_SIGNS.get(sign, sign), *(text[end : end + 16].lstrip() for end in ends)]
        yield _Quantity(value, sign, unit_texts, match)


def _unit(claim: _Quantity, words: Sequence[Word]) -> tuple[re.Pattern[str] | None, int]:
    """A pattern for the claim's unit, and the unit's length in characters after the number."""
    text, end = claim.match.string, claim.match.end()
    for unit in _UNITS:
        if any(map(unit.match, claim.unit_texts)):
            if not (written := unit.match(text, end)):
                return unit, 0
            # The 日 of "Vol.3 日本" only begins the next word.
            if " " in written[0] and any(w.start < written.end() < w.end for w in words):
                continue
            return unit, len(written[0])
    if claim.sign:
        return re.compile(re.escape(claim.sign)), 0
    if suffix := re.match(r"(?!st|nd|rd|th)[a-z]+", text[end:]):
        return re.compile(rf"-?{suffix[0]}"), len(suffix[0])
    for word in words:
        if word.start == end and word.is_a("名詞", "接尾", "助数詞"):
            return re.compile(re.escape(word.text)), len(word.text)
    return None, 0


def _is_claim(claim: _Quantity, headline: str, has_unit: bool) -> bool:
    match = claim.match
    if match["digits"]:
        # The 3 of S3 belongs to a name.
        return not re.search(r"[A-Za-z](?:\d[\d.]*)?$", headline[: match.start()])
    if match["spelt"] in ("ii", "iii", "iv"):
        return True
    # 一人, 十分 and "one day" are mostly idioms.
    return has_unit and claim.value not in (1, 10)


def _supports(fact: _Quantity, claim: _Quantity, unit: re.Pattern[str] | None, prefix: str) -> bool:
    if fact.value != claim.value:
        return False
    start = fact.match.start()
    before = fact.match.string[max(start - _PREFIX_WINDOW, 0) : start]
    return prefix in before and (unit is None or any(map(unit.match, fact.unit_texts)))
