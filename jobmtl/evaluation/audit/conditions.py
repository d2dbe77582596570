"""Finds employment types and working conditions that a headline offers and its body doesn't."""

import re
from collections.abc import Iterator

from jobmtl.evaluation.audit.findings import Body, Finding, Kind

_KATAKANA = "[ァ-ヺー]"
_NONE = "(?:なし|無し|ナシ|ゼロ|(?:は|も|が)?(?:一切)?(?:ありません|ない))"
# Each pair is one offer: wording that claims it, then further wording that supports it in a body.
_OFFERS: dict[Kind, list[tuple[str, str]]] = {
    "employment": [
        ("正社員|正職員", "正規(?:雇用|社員|職員)"),
        ("契約社員", "有期(?:雇用|契約)"),
        ("派遣(?:社員|スタッフ)|紹介予定派遣", "派遣"),
        ("業務委託|フリーランス|freelancer?", "請負|contractor"),
        (f"アルバイト|(?<!{_KATAKANA})バイト(?!{_KATAKANA})", ""),
        (f"(?<!{_KATAKANA})パート(?:タイム|タイマー|スタッフ|(?!{_KATAKANA}|\\d))", ""),
        ("インターン|intern(?:ship)?s?", ""),
        ("(?<!第二)新卒", "卒業(?:予定|見込)|\\d卒"),
        ("フルタイム|full[ -]?time", "f/t"),
        ("part[ -]?time", "p/t"),
        ("temporary|temp|seasonal|fixed[ -]term", "temporarily"),
        ("permanent(?! housing)", ""),
        ("per[ -]diem", ""),
        (r"contract(?= (?:role|position|job|to hire)|\)|$)", "contractor|contract basis"),
    ],
    "condition": [
        ("未経験|経験不問|初心者(?:歓迎|ok)", "経験[はが]?(?:問いません|不問|不要|なく|ない|なし)"),
        ("学歴不問", "学歴[はも]?(?:問|不問)"),
        ("第二新卒", "第2新卒"),
        ("ブランク(?:ok|可|歓迎)", "ブランク"),
        ("フルリモート|完全(?:リモート|在宅)|fully remote", "100% ?(?:remote|リモート)"),
        (
            f"リモート(?:ワーク|(?!{_KATAKANA}|会議|操作))|テレワーク|在宅(?!医療|介護|看護|ケア)"
            "|remote(?! sensing| access| support)|work(?:ing)? from home|wfh|telework",
            "remotely|telecommut\\w+|teleworking|自宅(?:で|から)",
        ),
        ("hybrid(?! cloud| vehicle)|ハイブリッド(?:勤務|ワーク)", ""),
        ("フレックス|flexible (?:hours|schedule)", "flex[ -]?time|flexible work\\w*"),
        ("時短(?:勤務|ok|可)", "時短|短時間勤務"),
        (f"残業{_NONE}|ノー残業|no overtime", "残業0"),
        ("残業(?:少なめ|ほぼなし)", f"残業[^。\n]{{0,8}}(?:少な|ほぼ|ほとんど|{_NONE})"),
        (f"転勤{_NONE}", ""),
        (f"夜勤{_NONE}|日勤のみ", ""),
        (f"ノルマ{_NONE}", ""),
        ("土日祝?(?:休み?|が休み)", "土[・、]?日|土曜[^。\n]{0,4}日曜"),
        ("完全週休", ""),
        ("副業|wワーク|ダブルワーク", "兼業|複業"),
        ("賞与|ボーナス|bonus(?:es)?", ""),
        ("昇給", ""),
        ("高収入|高時給|高給", ""),
        ("日払い", ""),
        ("週払い", ""),
        ("交通費", "通勤手当"),
        ("社保|社会保険完備", "社会保険|各種保険|厚生年金"),
        ("社宅|寮(?:完備|あり|付)", "寮"),
        ("住宅手当|家賃補助", ""),
        ("託児所", "保育(?:所|施設)"),
        ("産休|育休", "産前|育児休"),
        ("(?:服装|髪型)自由|私服(?:ok|可|勤務)", "私服|(?:服装|髪型)[^。\n]{0,6}自由"),
        ("駅(?:チカ|ちか|近)", "駅[^。\n]{0,8}(?:徒歩|すぐ|直結|近)"),
        ("(?:車|マイカー)通勤", ""),
        ("資格取得支援", "資格取得"),
        ("ストックオプション|stock options?", ""),
        ("entry[ -]level|no experience", "experience is not (?:required|necessary)"),
        ("visa sponsorship", "sponsor\\w* [^.]{0,20}visas?"),
        ("relocation (?:assistance|package)", "relocation"),
        ("night shifts?|overnight", "nights"),
    ],
}
_NEGATION_AFTER = re.compile(
    r"(?:勤務|ワーク|制度?|者|の方|支給)?[はもが:で]{0,2}\s*(?:不可|なし|無し|禁止|できません|ありません|ng)"
    r"|(?: work\w*| options?)?(?: is| are|:) (?:not|no|unavailable)\b"
)
_NEGATION_BEFORE = re.compile(r"\b(?:no|not|non)(?: an?| eligible for| offer)?[ -]$")
_NEGATION_WINDOW = 20


def _whole_words(*patterns: str) -> re.Pattern[str]:
    """Matches any of the patterns, but never starts or ends inside a Latin-script word."""
    edge = "(?:(?<![a-z])|(?![a-z]))"
    return re.compile(f"{edge}(?:{'|'.join(filter(None, patterns))}){edge}")


_RULES = [
    (kind, _whole_words(claim), _whole_words(claim, support))
    for kind, offers in _OFFERS.items()
    for claim, support in offers
]
_ANY_CLAIM = _whole_words(*(claim for offers in _OFFERS.values() for claim, _ in offers))


def unsupported_conditions(headline: str, body: Body) -> Iterator[Finding]:
    lowered = headline.lower()
    if not _ANY_CLAIM.search(lowered):
        return
    for kind, claim, support in _RULES:
        if (claimed := _find_offer(claim, lowered)) and not _find_offer(support, body.folded):
            yield Finding(kind, headline[slice(*claimed.span())], *claimed.span())


def _find_offer(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first match that isn't negated: リモート不可 names remote work but doesn't offer it."""
    for match in pattern.finditer(text):
        before = text[max(match.start() - _NEGATION_WINDOW, 0) : match.start()]
        if not (_NEGATION_AFTER.match(text, match.end()) or _NEGATION_BEFORE.search(before)):
            return match
    return None
