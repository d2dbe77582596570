"""Faults of form: what is wrong with a phrase or headline, whatever its body says."""

import re
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jobmtl.evaluation.audit.morphology import Analyzer, Word, fold
from jobmtl.evaluation.rates import Rate, Rates

_FAULTS = ("blank", "over_limit", "stutter", "unclosed_bracket", "breaks_off", "sex_or_age")
_OPENER_OF = dict(zip(")]}」』】〉》〕", "([{「『【〈《〔", strict=True))
_CONNECTIVES = {"and", "or", "of", "&", "と", "や", "の", "および", "及び"}
_LONGEST_REPEAT = 4
_DANGLING_END = re.compile(
    r"(?:(?<!・)・|[,、/&:(\[「『【]|[a-z] ?-|\b(?:and|or|of|for|the|to|with|at|an))$"
)
_SEX_OR_AGE = re.compile(
    r"(?:営業|セールス|ガード|ホテル)マン(?!ション|ツーマン|ガ|スリー)|看護婦|保健婦|助産婦|家政婦|保母"
    r"|保父|スチュワーデス|(?:フロア|セールス|カウンター)レディ"
    r"|(?:男性|女性|男子|女子)(?:スタッフ|社員)?[のを]?(?:のみ|限定|大?歓迎|募集|優遇)"
    r"|(?<!\d)[1-6]0代[の方が]{0,3}(?:のみ|限定|大?歓迎|募集|まで|優遇)"
    r"|\d\d ?[歳才](?:以下|未満|まで|位まで)|\d\d ?[歳才]?[~〜-]\d\d ?[歳才]|若(?:い方|手限定)"
    r"|\b(?:sales(?:m[ae]n|wom[ae]n|girl)|waitress|hostess|stewardess|barmaid|handyman)\b"
    r"|\b(?:fe)?males? (?:only|preferred|wanted)|\b(?:wo)?men only|\baged? \d\d ?(?:-|to) ?\d\d"
    r"|\bunder \d\d(?:s| years)|\byoung (?:and \w+ )?(?:professional|candidate|graduate|talent)"
)
# Gendered words, which restrict applicants only if the text lacks the other sex's counterpart.
_COUNTERPARTS = (("主婦", "主夫|\\(夫\\)|しゅふ"), ("ウ[エェ]イトレス", "ウ[エェ]イター"))
_BOTH_SEXES = re.compile(r"男女|男性[・/も]女性|女性[・/も]男性|waiter ?(?:/|or) ?waitress")


def form_faults(text: str, analyzer: Analyzer, max_chars: int | None = None) -> list[str]:
    folded = fold(text).strip()
    if not any(map(str.isalnum, folded)):
        return ["blank"]
    words = analyzer.words(folded)
    checks = {
        "over_limit": max_chars is not None and len(text) > max_chars,
        "stutter": _stutters(words),
        "unclosed_bracket": _is_unbalanced(folded),
        "breaks_off": bool(_DANGLING_END.search(folded)) or _needs_a_next_word(words[-1]),
        "sex_or_age": _limits_sex_or_age(folded),
    }
    return [fault for fault, applies in checks.items() if applies]


def form_rates(
    model: Sequence[list[str]], reference: Sequence[list[str]], has_limit: bool
) -> Rates:
    rates = {
        fault: Rate.of((fault in row for row in model), (fault in row for row in reference))
        for fault in _FAULTS
        if has_limit or fault != "over_limit"
    }
    return Rates(rows=len(model), rates={"any": Rate.of(model, reference)} | rates)


def _stutters(words: list[Word]) -> bool:
    """Whether words repeat back to back or across "and", "of" etc. Uターン・Iターン is fine."""
    texts = [word.text for word in words]
    for start in (index for index, word in enumerate(words) if _is_content_word(word)):
        for end in range(start + 1, start + _LONGEST_REPEAT + 1):
            run, rest = texts[start:end], texts[end:]
            skip = 1 if rest and rest[0] in _CONNECTIVES else 0
            if rest[skip : skip + len(run)] == run:
                return True
    return False


def _is_content_word(word: Word) -> bool:
    """Two-kana words don't count, because Japanese doubles them on purpose, as in ぬくぬく."""
    if len(word.text) < 2 or not word.text.isalpha() or re.fullmatch("[ぁ-ヺー]{2}", word.text):
        return False
    return word.is_a("名詞") if word.tags else word.text not in ENGLISH_STOP_WORDS


def _is_unbalanced(text: str) -> bool:
    opened = []
    for char in text:
        if char in _OPENER_OF.values():
            opened.append(char)
        elif char in _OPENER_OF and (not opened or opened.pop() != _OPENER_OF[char]):
            return True
    # Writers mix straight and curly quotes, so just check that the count is even.
    return bool(opened) or sum(map(text.count, '"“”')) % 2 == 1


def _needs_a_next_word(last: Word) -> bool:
    """Only some particles count, because Japanese headlines may well end in に, を or か."""
    is_stem = last.is_a("動詞") and last.tags[5] in ("連用タ接続", "未然形")
    joins = last.is_a("助詞", "連体化") or last.is_a("助詞", "並立助詞") or last.is_a("接続詞")
    return is_stem or joins or last.is_a("連体詞")


def _limits_sex_or_age(text: str) -> bool:
    if any(re.search(one, text) and not re.search(other, text) for one, other in _COUNTERPARTS):
        return True
    return bool(_SEX_OR_AGE.search(_BOTH_SEXES.sub("", text)))
