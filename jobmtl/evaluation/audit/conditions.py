"""Finds employment types and working conditions that a headline offers and its body doesn't."""

import re
from collections.abc import Iterator

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jobmtl.evaluation.audit.findings import TERM, Body, Finding, Kind

_KATAKANA = "[ァ-ヺー]"
_NONE = "[はもが:】 ]{0,2}(?:一切|原則|全く)?(?:な[しいく]|無し|ナシ|ゼロ|ありません)"
# Offers end at ";". Each has wording that claims it, and after "=" more that supports it in a body.
_OFFERS: dict[Kind, str] = {
    "employment": rf"""
正社員|正職員 = 正規(?:雇用|社員|職員); 契約社員 = 有期(?:雇用|契約); 直接雇用 = 正社員;
派遣(?:社員|スタッフ)|紹介予定派遣 = 派遣; 業務委託|フリーランス|freelancer? = 請負|contractor;
アルバイト|(?<!{_KATAKANA})バイト(?!{_KATAKANA}); インターン|intern(?:ship)?s?;
(?<!{_KATAKANA})パート(?:タイム|タイマー|スタッフ|(?!{_KATAKANA}|\d)); per[ -]diem;
(?<!第二)新卒 = 卒業(?:予定|見込)|\d[年月]?卒; フルタイム|full[ -]?time = f/t;
part[ -]?time = p/?t|pro rata; temporary|temp|seasonal|fixed[ -]term = temporarily;
contract(?= (?:role|position|job|to hire)|\)|$) = contractor|contract basis; permanent(?! housing)
""",
    "condition": rf"""
未経験|経験不問|初心者(?:歓迎|ok)
= 経験.{{0,5}}(?:問いません|問わ[ずな]い?|不問|不要|な[くいし]|いりません)|(?:初|はじ)めての方;
学歴不問 = 学歴[はも]?(?:問|不問); 第二新卒 = 第2新卒; ブランク(?:ok|可|歓迎) = ブランク;
フルリモート|完全(?:リモート|在宅)|(?:在宅|リモート)(?:勤務)?のみ|fully remote
= 100% ?(?:remote|リモート);
リモート(?:ワーク|(?!{_KATAKANA}|会議|操作))|テレワーク|在宅(?!医療|介護|看護|ケア)|wfh|telework
|remote(?! sensing| access| support)|work(?:ing)? from home
= remotely|telecommut\w+|teleworking|自宅(?:で|から);
オンライン|online = web|zoom|リモート|ネット|ウェブ|internet|virtual;
hybrid(?! cloud| vehicle)|ハイブリッド(?:勤務|ワーク); 時短(?:勤務|ok|可) = 時短|短時間勤務;
フレックス|flexible (?:hours|schedule) = flex[ -]?time|flexible work\w*;
残業{_NONE}|ノー残業|no overtime = 残業0|時間外(?:労働|勤務)?{_NONE};
残業(?:少なめ|ほぼなし) = 残業[^。\n]{{0,8}}(?:少な|ほぼ|ほとんど|{_NONE});
転勤{_NONE}; 夜勤{_NONE}|日勤のみ; ノルマ{_NONE}; 完全週休; 副業|wワーク|ダブルワーク = 兼業|複業;
土日祝?(?:休み?|が休み) = 土[・、]?日|土曜[^。\n]{{0,4}}日曜; night shifts?|overnight = nights?;
賞与|ボーナス|bonus(?:es)? = sign-on; 昇給; 高収入|高時給|高給; (?<![\d末翌])日払い; 週払い;
インセンティブ|歩合|commission = 報奨|incentives?; ストックオプション|stock options?; 退職金;
交通費 = 通勤手当; 社保|社会保険完備 = 社会保険|各種保険|加入保険|厚生年金; 住宅手当|家賃補助;
社宅|寮(?:完備|あり|付) = 寮; 託児所 = 保育(?:所|施設); 産休|育休 = 産前|育児休;
(?:服装|髪型)自由|私服(?:ok|可|勤務) = 私服|(?:服装|髪型)[^。\n]{{0,6}}自由;
(?:車|マイカー)通勤; 資格取得支援 = 資格取得; 祝い?金;
駅(?:チカ|ちか|近) = 駅[^。\n]{{0,8}}(?:徒歩|すぐ|直結|近); 大量(?:募集|採用) = 大量|\d\d名;
オープニング = オープン|開[店業院設園所]; relocation (?:assistance|package) = relocation;
entry[ -]level|no experience = experience is not (?:required|necessary);
visa sponsorship = sponsor\w* [^.]{{0,20}}visas?
""",
}
# Any noun is an offer, or a waiver, when one of these follows it.
_OFFERED = re.compile(
    r"([一-鿿ァ-ヺー々]{2,}?)(?:(?<!可能性)あり|有り|ok|可能?|歓迎|完備|支給|付き|無料|貸与|なし|無し"
    r"|不要|ゼロ)(?![一-鿿ぁ-んa-z])"
)
_TERM_SUFFIX = re.compile(
    "(?<=..)(?:不要|不可|ゼロ|ナシ|無|有|可能?|歓迎|完備|支給|制度?|付|自由)$"
)
_STOP_WORDS = {*ENGLISH_STOP_WORDS, "募集"}
_DANGLING_ADVERB = re.compile(r"\w{0,12}(?:ほぼ|ほとんど|一切|原則)(?!\w)")


def _whole_words(*patterns: str) -> re.Pattern[str]:
    """Matches any of the patterns, but never starts or ends inside a Latin-script word."""
    edge = "(?:(?<![a-z])|(?![a-z]))"
    return re.compile(f"{edge}(?:{'|'.join(map(str.strip, patterns))}){edge}")


_RULES = [
    (kind, _whole_words(wordings[0]), _whole_words(*wordings))
    for kind, offers in _OFFERS.items()
    for wordings in (
        offer.split(" = ") for offer in offers.replace("\n|", "|").replace("\n", " ").split(";")
    )
]


def unsupported_conditions(headline: Body, body: Body) -> Iterator[Finding]:
    text, analyzer = headline.folded, headline.analyzer
    for kind, claim, support in _RULES:
        match = claim.search(text)
        if match and headline.mention(*match.span()).polarity(analyzer) != "denied":
            facts = body.find(support)
            if all(f.polarity(analyzer) == "denied" or f.needs_condition(text) for f in facts):
                yield headline.finding(kind, *match.span())
    for offer in _OFFERED.finditer(text):
        parts = [word.text for word in analyzer.words(offer[1]) if len(word.text) > 1]
        is_listed = any(claim.search(offer[0]) for _, claim, _ in _RULES)
        if parts and not is_listed and not any(map(body.mentions, parts)):
            yield headline.finding("condition", *offer.span())


def reversed_claims(headline: Body, body: Body) -> Iterator[Finding]:
    """Words that the headline affirms and the body only denies, or the other way round."""
    for match in _DANGLING_ADVERB.finditer(headline.folded):
        if all(fact.after[:1].isalnum() for fact in body.find_word(match[0])):
            yield headline.finding("negation", *match.span())
    for term in TERM.finditer(headline.folded):
        word = _TERM_SUFFIX.sub("", term[0])
        claim = headline.mention(term.start(), term.start() + len(word))
        polarity = claim.polarity(body.analyzer)
        is_waived = polarity == "denied" and _OFFERED.match(word + claim.after)
        if word not in _STOP_WORDS and (is_waived or polarity == "affirmed"):
            opposite = "affirmed" if is_waived else "denied"
            facts = (fact.polarity(body.analyzer) == opposite for fact in body.find_word(word))
            if next(facts, False) and all(facts):
                yield headline.finding("negation", *term.span())
