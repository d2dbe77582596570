"""The claims that a headline makes. Its other words are free: frames, paraphrase and opinion."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from jobmtl.guards import english, japanese
from jobmtl.guards.jobs import jobs_in
from jobmtl.guards.mentions import Mention
from jobmtl.guards.morphology import is_qualifier
from jobmtl.guards.quantities import quantities_in
from jobmtl.guards.sentences import Document, Sentence
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of, wording

ClaimKind = Literal[
    "number",  # Pay too.
    "term",  # An employment type, a day, a condition or a skill in terms.yaml.
    "job",
    "benefit",  # Any other noun that is said to be given or absent: 制服貸与, "No Quotas".
    "workplace",  # A name that is given as the place of work, or as the employer.
    "setting",  # Any other noun in that position: 工場で働く, "Analyst - Payments".
    "name",  # A proper noun, in any role.
    "slogan",  # A noun that stands alone: 駅直結！
    "word",  # Any other noun. It claims only that the posting doesn't deny it.
]

# What follows an employer or a workplace.
_EMPLOYS = any_of(r"""
    (の[^\Wぁ-ん]{1,8})?(で(働|の?勤務|[^\Wをがに]{0,16}を?(募集|採用))|勤務|所属|配属|が\w{0,16}(募集|採用))
    (の[^\Wぁ-ん]{1,8})?(の(求人|募集|正?社員|契約社員|職員|スタッフ)|に(配属|入社|勤務|所属))
""")
# This で says how, not where.
_MEANS = re.compile(r"の[^\Wぁ-ん]{0,4}(?:研修|講習|制度)で")
_HOSTS_THE_JOB = re.compile(r"(?:の[^\Wをがにへ]{1,16}?)?(?:$|[^\w「『・]|で(?!\w{0,4}した)|にて)")
_ORGANISATION = any_of("""
    会社 法人 病院 医院 クリニック 銀行 商事 物産 工業 産業 重工 電機 製作所 建設 不動産 放送 航空
    鉄道 大学 学校 学園 百貨店 食品 飲料 製薬 製菓 自動車 運輸 物流 ホテル グループ 役所 本社 本部
    本店 支店 支社 営業所 工場 店 校 院 系列
""")
_ENDS_IN_ORGANISATION = re.compile(f"{_ORGANISATION.pattern}$")
_ENGLISH_EMPLOYS = re.compile(r"[ -]based| (?:is hiring|seeks)")
_PLACE_PREPOSITIONS = ("in", "at", "near", "@")
_ADVERB_AND_HIRING = re.compile(r"を[^\Wぁ-ん]{1,4}募集")
_SHORT_HIRAGANA = re.compile("[ぁ-ん]{1,2}")
_MAX_LABEL_WORDS = 2


@dataclass(frozen=True)
class Claim:
    kind: ClaimKind
    mention: Mention


@dataclass(frozen=True)
class Headline:
    document: Document
    claims: list[Claim]
    job_names: list[Mention]
    tokens: list[Token]
    words: frozenset[str]
    """Each token's `name`."""
    is_hedged: bool
    """It offers a prospect, not a promise: 正社員登用あり, "up to"."""
    is_universal: bool
    """It says that there is no condition: 全員, 初日から."""


@lru_cache(maxsize=2**12)
def read_headline(text: str) -> Headline:
    document, lists = Document(text), wording()
    claims, job_names = list[Claim](), list[Mention]()
    for sentence in document:
        jobs = [job for job in jobs_in(sentence) if _is_advertised(job.name)]
        job_names += (job.name for job in jobs)
        found = [*_numbers(sentence), *(Claim("job", job.core) for job in jobs)]
        found += _terms(sentence, taken=_positions(claim.mention for claim in found))
        nouns = _japanese_nouns if sentence.is_japanese else _english_nouns
        in_job = _positions(job.name for job in jobs)
        claims += [*found, *nouns(sentence, _positions(c.mention for c in found), in_job)]
    tokens = [token for sentence in document for token in sentence.tokens]
    return Headline(
        document,
        claims,
        job_names,
        tokens,
        frozenset(token.name for token in tokens),
        is_hedged=any(token.is_in(lists.hedges) for token in tokens),
        is_universal=any(token.is_in(lists.universals) for token in tokens),
    )


def is_place(noun: Mention) -> bool:
    """By ipadic, so never for an English noun."""
    return {"地域", "固有名詞"} <= noun.tokens[0].tags


def _is_advertised(name: Mention) -> bool:
    """After an object, a noun is a verb or an adverb: 開発をリード, 経理を通年募集."""
    if name.before.endswith("を"):
        is_verb = len(name.words) == 1 and "サ変接続" in name.tokens[0].tags
        is_adverb = name.text.endswith("募集") and not any(token.term for token in name.tokens)
        # 生徒を作文名人に praises the object, and names no job.
        is_praise = name.text.endswith(("名人", "達人")) and name.after.startswith("に")
        if is_verb or is_adverb or is_praise:
            return False
    return name.grammar.is_advertised(name) or bool(_ADVERB_AND_HIRING.match(name.after))


def _positions(mentions: Iterable[Mention]) -> set[int]:
    return {index for mention in mentions for index in mention.words}


def _numbers(sentence: Sentence) -> Iterator[Claim]:
    for quantity in quantities_in(sentence):
        # 一人, 二度 and "one" are mostly figures of speech.
        if quantity.value > 2 or any(map(str.isdigit, quantity.text)):
            yield Claim("number", quantity)


def _terms(sentence: Sentence, taken: Set[int]) -> list[Claim]:
    return [
        Claim("term", Mention(sentence, range(index, index + 1)))
        for index, token in enumerate(sentence.tokens)
        if index not in taken and token.term and token.term.is_a_claim
    ]


def _japanese_nouns(sentence: Sentence, taken: Set[int], in_job: Set[int]) -> Iterator[Claim]:
    tokens = sentence.tokens
    for compound in japanese.compounds(sentence):
        following = tokens[compound.stop : compound.stop + 2]
        neighbours = [*tokens[: compound.start][-1:], *following[:1]]
        is_day_off = any(token.is_in(wording().days_off) for token in following[:1])
        is_whole = taken.isdisjoint(compound)
        for noun in _plain_nouns(sentence, compound, taken):
            is_name = any(t.tags & {"固有名詞", "latin", "unknown"} for t in noun.tokens)
            if role := _japanese_role(noun, is_name, in_job):
                yield Claim(role, noun)
            if is_name:
                yield Claim("name", noun)
            # A noun of one character is a weekday or part of a word: 水休み, 年休.
            if is_whole and _is_given(following) and (len(noun.text) > 1 or not is_day_off):
                yield Claim("benefit", noun)
            elif is_name:
                continue
            elif is_whole and all(token.pos == "mark" for token in neighbours):
                yield Claim("slogan", noun)
            else:
                yield Claim("word", noun)


def _japanese_role(noun: Mention, is_name: bool, in_job: Set[int]) -> ClaimKind | None:
    """Whether the headline puts the job at the noun: 札幌の…, …銀行で働く, …の経理."""
    is_organisation = bool(_ENDS_IN_ORGANISATION.search(noun.text))
    if is_place(noun) and ("地域" in noun.tokens[-1].tags or is_organisation):
        is_host = _HOSTS_THE_JOB.match(noun.after) or _EMPLOYS.match(noun.after)
        return "workplace" if is_host else None
    if _MEANS.match(noun.after):
        return None
    owns_the_job = noun.after.startswith("の") and noun.words.stop + 1 in in_job
    if _EMPLOYS.match(noun.after):
        return "workplace" if is_name or re.search("本[社部店]", noun.text) else "setting"
    if is_name and is_organisation and noun.after.startswith(("の", "で")):
        return "workplace"
    return (
        "setting" if owns_the_job and (is_name or is_organisation or len(noun.words) > 1) else None
    )


def _is_given(following: list[Token]) -> bool:
    """Whether a noun is followed by a word such as あり, なし or を貸与."""
    predicate = following[1:] if following and following[0].text in "をがの" else following
    is_paid_for = (
        following[:1] != predicate[:1]
        and following[0].text != "の"
        and any(t.text in ("補助", "負担") for t in predicate)
    )
    return is_paid_for or any(map(is_qualifier, predicate[:1]))


def _english_nouns(sentence: Sentence, taken: Set[int], in_job: Set[int]) -> Iterator[Claim]:
    tokens, is_in_capitals = sentence.tokens, sentence.document.cased.isupper()
    for compound in english.compounds(sentence):
        lead = sentence.text[: tokens[compound.start].start]
        is_located = lead.removesuffix("the ").split()[-1:] in [[p] for p in _PLACE_PREPOSITIONS]
        is_given = bool(re.search(r"(?:\bwith|\bplus|\+) (?:\w+ and )?$", lead))
        is_given |= tokens[compound[-1]].is_in(wording().qualifiers)
        neighbours = [*tokens[: compound.start][-1:], *tokens[compound.stop :][:1]]
        is_alone = all(token.pos == "mark" for token in neighbours) and in_job.isdisjoint(compound)
        for noun in _plain_nouns(sentence, compound, taken):
            if (is_given or noun.is_denied) and taken.isdisjoint(compound):
                yield Claim("benefit", noun)
                continue
            is_label = (
                is_alone and taken.isdisjoint(compound) and len(noun.words) <= _MAX_LABEL_WORDS
            )
            if is_located or _ENGLISH_EMPLOYS.match(noun.after) or lead == "join ":
                yield Claim("workplace", noun)
            elif is_label or lead.endswith(" for "):
                yield Claim("setting", noun)
            if is_label:
                yield Claim("slogan", noun)
            for index in noun.words:
                word = Mention(sentence, range(index, index + 1))
                # Headlines capitalise every word, so only iOS and AWS look like names.
                is_brand = not (
                    word.spelling.istitle() or word.spelling.islower() or is_in_capitals
                )
                is_name = is_brand or (is_located and word.is_capitalised)
                yield Claim("name" if is_name else "word", word)


def _plain_nouns(sentence: Sentence, compound: range, taken: Set[int]) -> Iterator[Mention]:
    """The parts of a compound that are neither a claim already nor stock wording."""
    start = compound.start
    for index in [*compound, compound.stop]:
        if index == compound.stop or index in taken or _is_stock(sentence.tokens[index]):
            if index > start:
                yield Mention(sentence, range(start, index))
            start = index + 1


def _is_stock(token: Token) -> bool:
    is_function_word = token.pos == "prefix" or token.tags & {"非自立", "代名詞", "副詞可能"}
    is_degree = token.term is not None and token.term.kind == "degree"
    is_listed = is_degree or token.is_in(wording().stock)
    return bool(
        is_function_word or is_listed or token.is_number or _SHORT_HIRAGANA.fullmatch(token.text)
    )
