"""Numbers with their units. A range is read as a floor and a ceiling."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from jobmtl.guards.mentions import Mention
from jobmtl.guards.pay import INCLUDES, PAY_KIND, PERIOD_AFTER, kind_and_period
from jobmtl.guards.sentences import Sentence

Bound = Literal["exact", "floor", "ceiling"]

_KANJI_DIGITS = {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "k": 1000, "m": 10**6}
_SPELT = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen|twenty"
)
_DIGITS = r"\d{1,15}(?:, ?\d{3}(?!\d))*(?:\.\d+)?"
NUMBER = re.compile(
    rf"(?<![a-z\d_])(?:\d\d?:\d\d|{_DIGITS}(?:[千万億]+(?:{_DIGITS}(?![\d/])[千万]*)?|[km]\b)?)"
    rf"|[一二三四五六七八九十百][〇一二三四五六七八九十百千万億]{{0,12}}|\b(?:{_SPELT})\b"
)
_QUANTITY = re.compile(
    rf"(?P<currency>[$£€¥] ?|\b(?:usd|aud|cad|gbp|eur) )?(?P<number>{NUMBER.pattern})"
    r"(?P<unit>時間|[かヶヵカケ箇]月|週間|時半|年目|年生|[ァ-ヶー]+|[%一-鿿]|つ| ?[a-z]+\b)?"
)
# Either end may repeat the period: 時給1,200円〜時給1,500円, "$18/hr to $25/hr".
_RANGE_MARK = re.compile(
    r"半?間?(?: ?(?:/|per|an?)? ?[a-z時日月]+)?? ?(?:~|-|ー|から|to|and) ?"
    r"(?:翌|午[前後]|[時日月年][給収俸])? ?"
)
_SAME_UNIT = {
    spelling: spellings.split()[0]
    for spellings in [
        "円 ¥ yen",
        "$ usd aud cad dollars",
        "£ gbp",
        "€ eur",
        "人 名",
        "歳 才",
        "時 時半 am pm",
        "時間 h hr hrs hour hours",
        "か月 ヶ月 ヵ月 カ月 ケ月 箇月 month months",
        "週 週間 week weeks",
        "日 day days",
        "年 year years yr yrs",
        "t トン",
        "% パーセント percent",
        "ダウンロード dl",
    ]
    for spelling in spellings.split()
}
_KNOWN_UNITS = frozenset(_SAME_UNIT.values())
_CURRENCIES = frozenset("円$£€")
_FLOOR_BEFORE = re.compile(
    r"(?:下限|最低|最短|from|at least|start\w* at|min\w*|over)\W?[はで]?\W?$"
)
_CEILING_BEFORE = re.compile(
    r"(?:上限|最大|最高|最長|max\w*|up to|under|no more than|(?<![\d円万時])\s*~)"
    r"[はで: ]*(?:[月日年時][給収額]?|週)?[はで: ]*$"
)
_FLOOR_AFTER = re.compile(
    r"\)? ?(?:以上|から|より|超|スタート|~|\+(?! ?\w)|and up|or more|minimum)"
)
_CEILING_AFTER = re.compile(r" ?(?:以下|以内|未満|まで|迄|[をが]上限|or less|max)")
_PER = re.compile(r"([週月年日])[間にはでのあたりおよそ平均約最大低 ~]*$")
_EVERY_WEEK = re.compile("(?<![一-鿿2-9])毎?週間?に?$")
_PERIODS = {"週": "week", "月": "month", "年": "year", "日": "day"}
_AFTERNOON, _MORNING = re.compile("(?:午後|夕方|夜|pm ?)$"), re.compile("(?:午前|朝|翌|am ?)$")
# A floor may be rounded down this far: 120日以上 for 125日.
_MIN_ROUNDING = 0.9


@dataclass(eq=False)
class Quantity(Mention):
    value: float
    """For a time of day, in hours since midnight."""
    unit: str
    bound: Bound = "exact"
    period: str = ""
    """It is "week" for 週3日, or "hour" for a 時給. Empty if the sentence doesn't say."""
    pay_kind: str = ""
    """For money, a group's name in `PAY_KIND`, if the sentence says."""
    is_range: bool = False
    """Whether it is one end of a range such as 25〜30万円."""

    @property
    def is_money(self) -> bool:
        return self.unit in _CURRENCIES or bool(self.pay_kind)

    @property
    def is_weekly_rest(self) -> bool:
        """Whether it is a 週休, spelt out: 週に2日の休み."""
        is_weekly = self.unit == "日" and _EVERY_WEEK.search(self.before[-5:])
        return bool(is_weekly and re.match("[のはが]?お?休み", self.after)) and not self.is_denied

    def has_value_of(self, claim: "Quantity") -> bool:
        is_floor_of_exact = claim.bound == "floor" and self.bound == "exact"
        may_round = is_floor_of_exact and claim.unit == self.unit != "時" and not claim.is_money
        is_rounded = may_round and _MIN_ROUNDING * self.value < claim.value < self.value
        return claim.value == self.value or is_rounded

    def states(self, claim: "Quantity") -> bool:
        """Whether it is the same quantity as a claim that has its value."""
        checks = self._has_unit_of, self._has_bound_of, self._has_period_of, self._has_pay_kind_of
        return claim.is_money == self.is_money and all(check(claim) for check in checks)

    def _has_unit_of(self, claim: "Quantity") -> bool:
        units = {claim.unit, self.unit} - {""}
        # An English number's next word needn't be its unit: "3 senior nurses".
        are_units = self.sentence.is_japanese or units <= _KNOWN_UNITS
        return len(units) < 2 or not are_units or (units == {"日", "回"} and bool(self.period))

    def _has_bound_of(self, claim: "Quantity") -> bool:
        if claim.is_range or self.bound == claim.bound:
            return self.bound == claim.bound
        # Either end of 週2〜3日 may be quoted alone, but the top of a pay range may not.
        may_be_exact = claim.bound == "exact" and (self.bound == "floor" or not self.is_money)
        return self.bound == "exact" or may_be_exact

    def _has_period_of(self, claim: "Quantity") -> bool:
        if self.period or not claim.period:
            return claim.period in ("", self.period)
        in_label = (name for word, name in _PERIODS.items() if word in self.sentence.labels)
        return self.is_money or claim.period in in_label

    def _has_pay_kind_of(self, claim: "Quantity") -> bool:
        if claim.pay_kind:
            return self.pay_kind in ("", claim.pay_kind, *INCLUDES.get(claim.pay_kind, ()))
        # A bare amount in a headline reads as the wage, unless it is plainly a price.
        return self.pay_kind in ("", "wage", "base", "price") or bool(claim.head)


def quantities_in(sentence: Sentence) -> Iterator[Quantity]:
    matches = [m for m in _QUANTITY.finditer(sentence.text) if _is_number(m, sentence)]
    ranges = {low: high for low, high in pairwise(matches) if _is_range(low, high)}
    for low in matches:
        if low not in ranges.values():
            yield from _read(sentence, low, ranges.get(low, low))


def duration(floor: Quantity, ceiling: Quantity) -> Quantity | None:
    """The 3時間 of 6:00〜9:00."""
    if floor.words != ceiling.words or floor.sentence is not ceiling.sentence or floor.unit != "時":
        return None
    hours = (ceiling.value - floor.value) % 24
    return Quantity(floor.sentence, floor.words, hours, "時間", period="day")


def _read(sentence: Sentence, low: re.Match[str], high: re.Match[str]) -> Iterator[Quantity]:
    unit = _unit(low if low["currency"] else high) or _unit(low)
    is_bare_money = low["number"].endswith("k") and PAY_KIND.search(sentence.context)
    end = high.end("number") if low["currency"] or is_bare_money else high.end()
    before, after = sentence.text[: low.start()], sentence.text[end:]
    words = sentence.token_range(low.start(), end)
    if unit in _CURRENCIES or is_bare_money:
        kind, period = kind_and_period(f"{sentence.labels} {before}", after)
        unit = unit if unit in _CURRENCIES else ""
    else:
        kind, period = "", _period(before, after)
    floor, ceiling = (_hour(match) if unit == "時" else _value(match) for match in (low, high))
    if low is high:
        yield Quantity(sentence, words, floor, unit, _bound(before, after), period, kind)
        return
    # 25〜30万円 writes the multiplier once, and "9 to 5" leaves out the afternoon.
    multiplier = _POWERS.get(high["number"][-1], 1)
    if low["number"][-1].isdigit() and floor * multiplier <= ceiling:
        floor *= multiplier
    if unit == "時" and ceiling < floor < 12 and not _is_morning(high):
        ceiling += 12
    yield Quantity(sentence, words, floor, unit, "floor", period, kind, is_range=True)
    yield Quantity(sentence, words, ceiling, unit, "ceiling", period, kind, is_range=True)


def _is_number(match: re.Match[str], sentence: Sentence) -> bool:
    """Kanji numerals also spell names and idioms: 四日市, 一緒."""
    if match["number"][0].isascii() or match["number"][0].isdigit():
        return True
    token = sentence.tokens[sentence.token_range(*match.span()).start]
    is_town = match.string.startswith(("市", "町"), match.end())
    return (
        token.is_number
        and not is_town
        and _unit(match) in (*_KNOWN_UNITS, "回", "交", "字", "件", "分")
    )


def _is_range(low: re.Match[str], high: re.Match[str]) -> bool:
    text, start = low.string, low.end("number")
    if not (low["currency"] or low["unit"] in (" to", " and", "ー")):
        start = low.end()
        if _unit(low) not in ("", _unit(high)):
            return False
    between = text[start : high.start()]
    if between.endswith("and ") and not text[: low.start()].endswith("between "):
        return False
    is_a_change = "から" in between and text.startswith(("へ", "に"), high.end())
    return bool(_RANGE_MARK.fullmatch(between)) and not is_a_change


def _unit(match: re.Match[str]) -> str:
    unit = (match["currency"] or match["unit"] or "").strip()
    if ":" in match["number"]:
        return "時"
    if match["number"].endswith("万") and unit in ("", "以", "超", "スタート"):
        return "円" if PAY_KIND.search(match.string[: match.start()][-16:]) else ""
    return "" if unit in ("to", "and", "ー", "以") else _SAME_UNIT.get(unit, unit)


def _value(match: re.Match[str]) -> float:
    number = match["number"].replace(",", "").replace(" ", "")
    if number.isalpha() and number.isascii():
        return _SPELT.split("|").index(number) + 1
    if ":" in number:
        hours, minutes = number.split(":")
        return round(int(hours) + int(minutes) / 60, 4)
    total = group = digits = 0.0
    for part in re.findall(r"[\d.]+|.", number):
        if part not in _POWERS:
            digits = digits * 10 + _KANJI_DIGITS[part] if part in _KANJI_DIGITS else float(part)
        elif part in "十百千":
            group, digits = group + (digits or 1) * _POWERS[part], 0
        else:
            total, group, digits = total + (group + digits) * _POWERS[part], 0, 0
    has_half = match.string.startswith(("時半", "時間半", "年半"), match.end("number"))
    return round(total + group + digits + 0.5 * has_half, 4)


def _hour(match: re.Match[str]) -> float:
    hour, before = _value(match), match.string[: match.start()]
    is_afternoon = (match["unit"] or "").strip() == "pm" or _AFTERNOON.search(before[-3:])
    return hour + 12 if is_afternoon and hour < 12 else hour


def _is_morning(match: re.Match[str]) -> bool:
    before = match.string[: match.start()]
    return (match["unit"] or "").strip() == "am" or bool(_MORNING.search(before[-3:]))


def _bound(before: str, after: str) -> Bound:
    if _CEILING_AFTER.match(after) or _CEILING_BEFORE.search(before[-16:]):
        return "ceiling"
    return "floor" if _FLOOR_AFTER.match(after) or _FLOOR_BEFORE.search(before[-16:]) else "exact"


def _period(before: str, after: str) -> str:
    if per := _PER.search(before[-8:]):
        return _PERIODS[per[1]]
    return (match.lastgroup or "") if (match := PERIOD_AFTER.match(after)) else ""
