"""What a Japanese sentence says of some of its words, from the morphology of their predicate."""

import re
from collections.abc import Iterator, Sequence

from jobmtl.guards.morphology import (
    COORDINATORS,
    MAX_SCOPE,
    compound_end,
    is_light,
    is_negative,
    is_noun,
    joins,
    predicate_of,
)
from jobmtl.guards.morphology import compounds as compounds
from jobmtl.guards.sentences import Sentence, Span, cached_by_text
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of, wording

# Negation.
_NEGATIVE_PREFIX = re.compile("(?<![一-鿿])[非未不無]$")
# These have a negative form, and deny nothing.
_NOT_DENIALS = any_of("""
    (だけ|ばかり)では?な[くい] のみならず しか(?!ね) ませんか ないか
    (構|かま)いません 欠かせ なくては ないよう ないだろうか ではないでしょうか 終了[時後]
""")
_BUT = re.compile("(?:す|た|ん)(?:が|けれど|けど)、?")
_TAKES_BACK = re.compile(
    r"(?:あいにく|残念ながら|(?:当\w|弊社|うち|現在|今回?|今年|どちら|いずれ)[でに]?[はも]、?)+"
    r"[^、。はが]{0,16}(?:ません|かねます|違い|禁|見送)"
)
_CLAUSE_END = re.compile(
    r"[/|]|(?:(?<!以上)で|(?<![限ぎよ])り|[しがくずす円日)]"
    r"|可能?|ok|完備|支給|なし|歓迎|休み)[、, ]"
)

# Conditions. The lines say who, when, if, and "as an example".
_CONDITION_BEFORE = any_of(r"""
    (方|[^前後]者|人|[^業全]員|生|パート|バイト)(に|のみ|だけ)?は に(限|かぎ)[りっ] 以上[では]
    (方|者|[^全]員)(に(?!も)|のみ|だけ|限定|へは) (年目?|歳|長|\d年の\w+)で$

    場合 (際|とき|時|暁|た日)(は|には|のみ|だけ) (?<![午最前背生務])後(?![任半者輩継の])
    \d[年月]後(?!半) 以降 年目(に?は|から) 次第 を経て (期間|研修|試用)中 (繁忙|閑散)期
    [期季間夜]は 最初の\d 当面 当日は 将来 ゆくゆく いずれは (\d[日回]|曜日?)(のみ|だけ|まで) だけは

    [れけせてめ]ば [っれしえきめ]たら (?<!言う)なら(?![なずびで]) ると、 により によって 応じ(?!た)

    一部 例外 例[:はえ)】_] モデル(年収|月収|ケース|例) トップ 最大 最高
""")
_CONDITION_AFTER = any_of("""
    ほぼ ほとんど あまり めったに 原則 基本 少な 相談 予定(?!は[あなご]) 検討 準備中 目指 登用
    可能性(?![はもの有無:_]*(な|無|ありま|ござい))
    場合 ことも 一部 将来 次第 以降 勤続 切り?替 臨時 してのみ に限[りっ]
    [年月修了格得]後(?!半) (方|者|員|職|とき|時)に?(のみ|だけ|限定|に限|が対象)
""")
# 社宅は…単身者に限ります, 制度がありますが、使えるのは….
_LIMITED_LATER = re.compile(
    r"[^、。]{0,24}?(?:[は: ]|すが)、?"
    r"([^。円]{0,60}?(?:に限[らりる]|のみ(?:です|と|支給|対象)|てから|のは.+))"
)
# Anyone who applies can meet these.
_NO_CONDITION = any_of(r"""
    \W*(未経験|初めて|はじめて|ご?希望|入社(後(?!\d|半)|され)|採用|応募|経験.{0,6}(応じ|により))
    \W*入社後\d+\w{1,3}の$
""")
_NOTE = re.compile(r"\s*(?:[※(←→]|ただし|但し)([^)]*)")
_LIMITING_NOTE = any_of("""
    のみ だけ 限[るりら定] 対象 場合 [年月修了格得]後 年目 相談 勤続 によ[るり] 予定(?!は)
""")

# Whom a statement is about.
_NOT_THIS_JOB = any_of("以前は かつて [昨去]年まで 前職 過去に これまでは 他社 同業 顧客企業")
_HEARSAY = any_of("""
    お?問い?合わ?せを お尋ね ご質問を と思われ がいい と書かれ と載っ と聞かれ [たる]企業[だをにの]
""")
_OTHER_PARTY = any_of("""
    取引先 顧客 得意先 お客様は クライアント 荷主 親会社 グループ会社 提携 協力会社 発注元 元請
    納[入品め] 卸し 送付 郵送 代行 出身 勤めて 修業 輸[出入] 仕入 競合 隣 向かい 目印 出資 株主
    研修 面接 説明会 実績 配送先 前身 旧 跡地 (職業|人材)紹介 がご案内 注文を受け 受託して 患者
    ^送迎 請け負 取材 お住まい 協賛 から(届|直送|受注)
""")
_WORKPLACE = any_of("""
    勤務 就業 配属 働[くきいけ] 募集(?!は|を締|して[おい].{0,2}ませ) 雇用[主元] 常駐 職場 派遣先
    所在 所属 最寄 現場は 出社
""")
_OUR_OWN = any_of("採用 場所 徒歩 エリア 仕事場 当[社店院園] 求人")
_EMPLOYER_LABEL = any_of("""
    (?<![親連])会社 企業 法人 事業所 店 施設 医院 運営 委託元 住所 場所 エリア アクセス どこ company
""")
_LOCATED = any_of("""
    [^、。をがは]{0,8}(にあ[るり]|に(拠点|構え|移転|オープン|開)|へ移転|の(会社|企業)|を拠点)
    [^ぁ-ん]{0,8}です [^、。をがはに]{0,12}で(?![はす])
""")
_COLLEAGUE = any_of(r"""
    (さん|たち|達|の方々?|\d+[名人])?(が(?!足り|不足)|から|と(一緒|とも|連携|協力|ペア))
    の(指示|指導|サポート|補助|補佐|アシ|もと|下) さん(?!.{0,2}[募急を]) 向け
    は[^、。]{0,12}(が(行|担当|対応|し|や[りる]|受け持)|に(委託|任せ|外注))
""")
_COLLEAGUES_LABEL = any_of("上司 報告先 一緒に働く 構成 お客様 顧客")

# Jobs.
PERSON = re.compile("(?:[士師員工手長官医優者家人]|[イニリラ]スト|[ナザタマラ]ー|[ジチ]ャー)$")
_NOT_A_PERSON = any_of("""
    [全定増満会欠人動役現]員$ 従業員$ [施加着竣完人起]工$ [相大若苦上下切拍勝両片派軍]手$
    [成延身特最伸波全社会]長$ [農実作国]家$ [前後業若患読]者$
    [法個本新求友大知成住老他美一二会国本]人$
    (経験|利用|高齢|希望|入居|保護|応募|該当|所持|合格|初心|資格|消費|来場|関係)者$
    (パート|セミ|コー|オー|ディ|マ|バ)ナー$ (ユー|レー)ザー$ レジャー$ カラー$ (ベン|カル)チャー$
    (セン|モニ|カウン|^ス|ポス|エレベー|シミュレー|コンピュー|モー|フィル|キャラク|イン)ター$
    サマー$
""")
_JOB_SUFFIXES = frozenset(["募集", "求人", "採用", "中", "名", "大募集", "さん", "急募"])
_HIRING = any_of("""
    大?募集(?!要項|背景|[はを].{0,20}(終了|締|停止|ませ)) 採用(?!担当|代行) 求人(?!票)
    求[めム] 探し お?迎え 増員 増やし 急募 募[りっ]
""").pattern
_REMARK, _COUNT = r"(?:\([^)]*\))?", r"(?:約?\d+[名人]|若干名)?"
_HIRED = any_of(rf"""
    {_REMARK}{_COUNT}([を、_]、?{_COUNT})?大?(募集|急募|求ム|採用し|迎えま) さん[を、募]
    を探して[いお][まり]
""")
_AND_OTHERS = "(?:(?:[と・、,や/&]|および|及び|または)[^。をはも]{1,24}?)??"
_OFFER = any_of(rf"""
    {_REMARK}{_COUNT}{_AND_OTHERS}{_REMARK}((だけ|のみ)?[をのも_]、?[^。、をがは]{{0,10}}?|が)?{_HIRING}
    を[^。を]{{0,12}}で、.*{_HIRING} [をも]\d+[名人] が(足り|不足)
    {_REMARK}(として(?!.{{0,8}}(経験|いた(?!だ)|いまし))|をお(任せ|願い)|を務める方)
    {_REMARK}のお?(仕事|ポジション)(です|の|は|。|$)
""")
_ROLE = any_of(r"""
    $ [^\w・、] です として を(務め|担|必要) 候補 職 技士 免許 資格 証 以上
    の(インターン|見習い|資格|免許) へ$ に($|\W|な[りるれろ]|挑戦)
""")
_ADVERTISED = any_of(rf"""
    {_ROLE.pattern} [・、] を$ [をの]?{_COUNT}を?{_HIRING}
    の(お?仕事|正社員|パート|バイト|アルバイト)
""")


def is_denied(span: Span) -> bool:
    """Whether its predicate is negative. Two negatives cancel: 資格がない方は応募できません."""
    scope = predicate_of(span)
    predicate = span.sentence.text[span.end : scope[-1].end + 1] if scope else ""
    negations = max(sum(map(is_negative, scope)) - len(_NOT_DENIALS.findall(predicate)), 0)
    negations += bool(_NEGATIVE_PREFIX.search(span.before[-2:]))
    if span.term and span.term.kind == "day":
        under_days_off = "休" in span.sentence.labels + _clause_before(span)
        negations += any(token.is_in(wording().days_off) for token in scope) or (
            under_days_off and not re.search("勤|営業|出", predicate)
        )
    return negations % 2 == 1


def is_main_clause(span: Span) -> bool:
    """Whether its predicate ends a clause: 接客はしません, but not 店のない村."""
    scope, tokens = predicate_of(span), span.sentence.tokens
    if not scope or (scope[-1].pos == "particle" and scope[-1].text != "の"):
        return True
    following = tokens[span.sentence.token_range(0, scope[-1].end).stop :][:1]
    return not any(is_noun(token) and token.start == scope[-1].end for token in following)


def is_in_doubt(span: Span) -> bool:
    """Whether a denial that isn't its own may still cover it.

    It is in the denied topic (免許の取得支援はない), or in a clause that the next one takes back
    (寮を望む方もいますが、当社にはありません).
    """
    sentence = span.sentence
    if (but := _BUT.search(span.after)) and _TAKES_BACK.match(span.after, but.end()):
        return True
    for index, token in enumerate(sentence.tokens[span.words.stop :][:MAX_SCOPE], span.words.stop):
        if token.text in ("は", "も"):
            return index > span.words.stop and is_denied(Span(sentence, range(index - 1, index)))
        is_linking = token.text in COORDINATORS or token.text in ("の", "など", "といった")
        if token.is_number or not (is_linking or is_noun(token)):
            break
    return False


def condition(span: Span) -> str:
    """The words that limit who gets it, or when: 経験者は, 試用期間後, ほぼ."""
    before, sentence = _clause_before(span), span.sentence
    if (limits := [*_CONDITION_BEFORE.finditer(before)]) and not _NO_CONDITION.match(before):
        return before[: limits[-1].end()].rpartition(":")[2] or before
    end = max([span.end, *(token.end for token in predicate_of(span))])
    after = sentence.answer.text if sentence.answer else sentence.text[span.end : end]
    if _CONDITION_AFTER.search(after):
        return after
    if limit := _LIMITED_LATER.match(span.after):
        return limit[1]
    note = _NOTE.match(span.after) or _NOTE.match(sentence.text, end)
    is_whole_line = end >= len(sentence.text) - 1 and not _CLAUSE_END.search(span.before)
    if note is None and is_whole_line and sentence.following:
        note = _NOTE.match(sentence.following.text)
        # A note with a subject of its own is about something else.
        note = None if note and re.search("[^ただでに]は", note[1]) else note
    return note[1] if note and _LIMITING_NOTE.search(note[1]) and "円" not in note[1] else ""


def is_elsewhere(span: Span) -> bool:
    """Whether it is said only of the past, of other employers, or of what applicants ask."""
    return bool(_NOT_THIS_JOB.search(_clause_before(span)) or _HEARSAY.search(_clause_after(span)))


def is_workplace(span: Span) -> bool | None:
    """Whether a name is the workplace or the employer, or another party. None if it isn't said."""
    sentence, after = span.sentence, _clause_after(span)
    words = clause(span)
    if sentence.number > 0 and re.match(r"[^、。]{0,4}から(?!徒歩|車|バス|す)", after):
        return False
    if _WORKPLACE.search(words) or (_WORKPLACE.search(sentence.label) and not sentence.is_heading):
        return True
    is_maker = after.startswith(("産", "製"))
    if is_maker or _OTHER_PARTY.search(f"{sentence.label} {words.rpartition('を、')[2]}"):
        return False
    if re.search("本[社部店]", f"{sentence.label} {words}"):
        return None
    is_labelled = _WORKPLACE.search(sentence.labels) or _EMPLOYER_LABEL.search(sentence.labels)
    is_stated = is_labelled or _OUR_OWN.search(words) or _LOCATED.match(after)
    # A posting opens with its employer, though that sentence may go on to others.
    is_opening = sentence.number == 0 and (
        "地域" in span.tokens[0].tags
        or not (re.search("[はが]、", span.before) or after.startswith(("を", "に")))
    )
    return bool(is_stated or is_opening) or None


def is_colleague(span: Span) -> bool:
    """Whether a job or an employment type is someone else's: 営業が受注した, パートさん."""
    return bool(
        _COLLEAGUE.match(_after_compound(span)) or _COLLEAGUES_LABEL.search(span.sentence.labels)
    )


def is_role(span: Span) -> bool:
    """Whether a person is named as the reader's own role: 看護師として, 看護師免許."""
    return (
        bool(_ROLE.match(span.after))
        and not is_colleague(span)
        and not re.search("元|外部の|先輩", span.before[-4:])
    )


def is_offer(name: Span) -> bool:
    """Whether the sentence says that it is hiring for the job."""
    return name.text.endswith(("募集", "求人", "募集中")) or bool(_OFFER.match(name.after))


def is_advertised(name: Span) -> bool:
    """In a headline, whether a job is the one on offer, unlike 美容師 in 美容師に提案する営業."""
    return bool(_ADVERTISED.match(name.after))


@cached_by_text
def job_names(sentence: Sentence) -> Iterator[tuple[range, range]]:
    """Each compound that names a job, with the word that says which: 「調理」担当."""
    tokens = sentence.tokens
    for name in compounds(sentence):
        words = list(name)
        while words and _is_job_suffix(tokens[words[-1]]):
            words.pop()
        if not words:
            continue
        last, rest = tokens[words[-1]], sentence.text[tokens[words[-1]].end :]
        # A suffix such as 士 goes with the word before it.
        core = range(words[-1] - (len(last.text) == 1 and len(words) > 1), words[-1] + 1)
        text = sentence.text[tokens[core.start].start : last.end]
        if last.term:
            if last.term.kind in ("job", "work"):
                yield name, core
        elif len(text) > 1 and not text.endswith("卒") and not _NOT_A_PERSON.search(text):
            is_named = re.match("スタッフ|担当|職|員|係|作業員|クルー|のお仕事", rest)
            is_hired = _HIRED.match(rest) and not last.is_in(wording().frames)
            is_hired = is_hired or (sentence.label == "職種" and name.stop == len(tokens))
            is_hired = is_hired and "固有名詞" not in last.tags
            is_person = PERSON.search(text) and (
                "固有名詞" not in last.tags or text[-1] in "士師員"
            )
            if is_named or is_hired or is_person:
                yield name, core


def clause(span: Span) -> str:
    return f"{_clause_before(span)}{span.text}{_clause_after(span)}"


def head(span: Span) -> str:
    """The noun that it only modifies, as 夜勤 does in 夜勤手当."""
    tokens = span.sentence.tokens
    rest = tokens[span.words.stop : compound_end(tokens, span.words.stop)]
    for token in rest:
        if token.is_number:
            break
        if not is_light(token):
            return token.text
    return ""


def prefix(span: Span) -> str:
    """The noun that narrows it, as 住宅 does in 住宅手当."""
    tokens, start = span.sentence.tokens, span.words.start
    if start == 0 or not joins(token := tokens[start - 1], tokens[start]):
        return ""
    is_plain = token.tags.isdisjoint(["数", "接尾", "固有名詞"]) and not is_light(token)
    is_listed = token.is_in(wording().hedges) or (token.term and token.term.kind != "condition")
    return token.text if is_plain and not is_listed else ""


def modifiers(span: Span) -> Sequence[Token]:
    """The words that can make it stronger: the one before it, and its predicate."""
    return [
        *span.sentence.tokens[max(span.words.start - 1, 0) : span.words.start],
        *predicate_of(span),
    ]


def _is_job_suffix(token: Token) -> bool:
    is_employment = token.term is not None and token.term.kind == "employment"
    is_generic = token.text in _JOB_SUFFIXES or token.text in wording().generic_jobs
    return is_employment or is_generic or token.is_number


def _clause_before(span: Span) -> str:
    # 時給1,200円(研修中は1,100円) doesn't put a condition on what follows.
    before = re.sub(r"\([^()]*円[^()]*\)", "", span.before)
    return before[max((match.end() for match in _CLAUSE_END.finditer(before)), default=0) :]


def _clause_after(span: Span) -> str:
    end = _CLAUSE_END.search(span.after)
    return span.after[: end.start() + 1] if end else span.after


def _after_compound(span: Span) -> str:
    tokens = span.sentence.tokens
    end = compound_end(tokens, span.words.stop)
    while end > span.words.stop and tokens[end - 1].text in ("さん", "向け"):
        end -= 1
    return span.sentence.text[tokens[end - 1].end :]
