"""Whether a sentence affirms a mention, denies it, or holds it out only on some condition."""

import re
from typing import Literal, NamedTuple

from jobmtl.evaluation.audit.morphology import Analyzer, Word

# Each Japanese word becomes a letter, so that a predicate's grammar can be a regular expression.
_LEMMAS = {
    "N": "ない 無い なし 無し ナシ 無 非 ぬ ん かねる ゼロ 不可 不可能 不要 ng × 禁止 厳禁 遠慮 "
    "断る 断り お断り 外 除く 廃止 撤廃 終了 中止 休止 見送る 見合わせる やめる 難しい 皆無 無縁",
    # Negation with one of these waives a requirement or invites: 経験は問いません, 働きませんか.
    "U": "不問 問題 関係 しか だけ か ば 経験 資格 免許 知識 手当 代",
    # Light nouns and verbs pass negation on to the subject: 在宅の制度は導入していません.
    "L": "方 人 者 応募 勤務 制度 支給 採用 募集 予定 対象 利用 導入 必要 実施 受付 受け入れ "
    "業務 仕事 求人 心配 原則 基本 的 対応 用意 提供 適用 今回 当社 弊社 希望 可能 性 歓迎 発生 "
    "許可 加入 貸与 保証 出勤 取得 いずれ どちら",
    "V": "ある する できる 出来る いる おる 行う 認める 設ける 受ける 受け付ける 使う 使える "
    "含む 出る 含める 付く つく 選べる 扱う なる 働く 働ける 求める 要る 伴う いたす 言える かかる",
    "t": "は も が を :",
    "c": "や ・ および 及び",
    "o": "、",
    "b": "】 ( ] > 》 ... →",
}
_BY_LEMMA = {lemma: letter for letter, lemmas in _LEMMAS.items() for lemma in lemmas.split()}
_BY_TAG = {"非自立": "L", "副詞可能": "L", "サ変接続": "s", "接続助詞": "j", "自立": "W"}
_BY_PART = {"名詞": "n", "副詞": "L", "接頭詞": "L", "動詞": "v", "助動詞": "v", "助詞": "p"}
# The rest of the noun, others listed with it, particles, then one predicate with its auxiliaries.
_PREDICATE = re.compile(
    r"[nsLU]{0,2}(?:[co][nsLU]{1,3})*(?:[LUp]|to?(?:L*n+L?p)?|b(?=L*N)|v(?=t)|V(?=L))*"
    r"(?:s?[VW]|s(?=N))?(?:[vN]|j(?=t?[vU])|(?<=j)t|(?<=N)(?:[pt]*V|L[vp]?tV)(?=v*N))*(?:U|jt)?"
)
# Two negatives, a verb of its own, "even if not", a list with commas, or "not this but that".
_UNSURE = re.compile("N.*N|[UW]|s[VN].|jt$|(?<!t)o|t.*n[pv]t")
# A space ends a statement, unless a "no" follows. So does the dot of 土日休み・残業なし.
_BREAK = re.compile(
    r"(?<=休み|歓迎|ok|あり|完備|支給|なし|不問|不要|社員|.[可制])・"
    r"|(?:(?<=[^ -~])|(?<=ok)) (?!(?:制度)?(?:なし|無|不可|×))"
)
_NOT_BEFORE = re.compile(
    r"(?:\b(?:no|not|never|cannot|without|neither|nor|zero|unable|ineligible)|n['’]t)"
    r"(?! only| just| limited| later| less| more| to exceed)"
    r"(?: (?!(?:and|but|so|as|with|because|if|required|needed|necessary)\b)[\w'’/-]+){0,5} $"
    r"|(?:\bnon\W{1,2}|ノー|(?<!是)非)$"
)
_NOT_AFTER = re.compile(
    r"(?: [\w-]+){0,3}?(?:(?: is| are| was| will| can| do|:| need) ?(?:currently )?(?:not|n['’]t"
    r"|no(?= longer|\W*$)|none|never|unavailable|discontinued|prohibited)| not (?:\w+ed|available))"
    r"\b(?! only| limited)|-free\b"
)
_REFUSAL = re.compile(
    r"\s*(?:a[.:]\s*)?(?:いいえ|申し訳|残念|\w{,6}ません|(?:\w+ )?(?:not?|never)\b)"
)
# A condition reaches to the end of its own clause, or of the next if a comma follows it at once.
_CONDITION_BEFORE = re.compile(
    r"(?:(?<!希望)(?<!希望の)(?<!希望する)(?:[のたるな][方人]|者)(?:は|のみ|には|なら)|に限り|のみ\)"
    r"|場合|(?<![午前今])後(?:は|に|から|、)|以降|以上で|(?<!除)[れけせめ]ば|たら|次第|将来|ゆくゆく"
    r"|いずれは|\d年目|モデル|[収与給]例)、?[^、]*$"
    r"|\b(?:after|once|if|who|provided|could|eventually|potential|top \w+)\b[^,]*(?:,[^,]*)?$"
)
_CONDITION_AFTER = re.compile(
    r"[^、,/(]{0,12}?(?:登用|を検討|検討中|導入予定|を目指|可能性|場合があ)"
    r"|[^、,/]{0,24}?(?:に限[りる]|[者方員](?:のみ|だけ))|[^,]{0,30}?\b(?:after|only for|if you)\b"
)
_HEDGE = re.compile(
    r"登用|将来|予定|目指|相談|可能|も可|最大|最高|例|モデル|実績|条件|[後者]|以降|\d年目"
    r"|\b(?:after|up to|potential|possible|option\w*|path|eligible|to hire|ote)\b"
)
_KEYWORD = re.compile(
    "(?![時日月年][給収])[一-鿿]{2,}|[ァ-ヺー]{3,}|\\b(?!earn|hour|year|with)[a-z]{4,}"
)


class Mention(NamedTuple):
    """Folded text, the rest of its sentence, and the answer if that sentence is a question."""

    before: str
    text: str
    after: str
    answer: str | None

    def polarity(self, analyzer: Analyzer) -> Literal["affirmed", "denied", "unsure"]:
        if _NOT_BEFORE.search(self.before) or _NOT_AFTER.match(self.after):
            return "denied"
        if self.answer is not None:
            return "denied" if _REFUSAL.match(self.answer) else "unsure"
        if not analyzer.japanese:
            return "affirmed"
        words = analyzer.words(_BREAK.sub("。", self.text + self.after))
        letters = "".join(_letter(word) for word in words if word.start >= len(self.text))
        predicate = match[0] if (match := _PREDICATE.match(letters)) else ""
        if "N" not in predicate:
            return "affirmed"
        # Between two nouns, × means "and".
        return (
            "unsure" if _UNSURE.search(predicate) or re.match(r" ?× ?\w", self.after) else "denied"
        )

    def needs_condition(self, headline: str) -> bool:
        """Whether this holds only for some people or later on, and the headline doesn't say so."""
        before = _CONDITION_BEFORE.search(self.before)
        if not before and not _CONDITION_AFTER.match(self.after):
            return False
        # A Japanese condition precedes its marker, and an English one follows it.
        lead = 0 if self.before.isascii() else 12
        condition = self.before[max(before.start() - lead, 0) :] if before else self.after
        is_repeated = set(_KEYWORD.findall(condition)) & set(_KEYWORD.findall(headline))
        return not (is_repeated or _HEDGE.search(headline))


def _letter(word: Word) -> str:
    lemma = word.tags[6] if word.is_listed else word.text
    if word.is_a("動詞", "非自立") and lemma != "かねる":
        return "v"
    if lemma in _BY_LEMMA and not word.is_a("名詞", "非自立"):
        return _BY_LEMMA[lemma]
    return _BY_TAG.get(word.tags[1], _BY_PART.get(word.tags[0], "x")) if lemma.isalnum() else "x"
