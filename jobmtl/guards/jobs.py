"""The jobs that a posting offers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jobmtl.guards.mentions import Mention, grammar_of
from jobmtl.guards.sentences import LINE_OPENING, LIST_NUMBER, Document, Sentence
from jobmtl.guards.wording import any_of
from jobmtl.text.caching import cached_property

_WHOM, _IS_NAMED = r"(s?_(an?|one|two)|ed)\b", r"(_(of|is)\b|s?_?[:\n|])"
# `_MAY_OFFER` scans whole bodies, so no alternative starts with a group or a set: see `any_of`.
_MAY_OFFER = any_of(rf"""
    募[集りっ] 採用 求[人めム] 探し 迎え 増[員や] 急募 として をお任せ をお願い 仕事です 職種
    ポジション が足り を\d名 も\d名 \bhir(e|ing)\b \bseek looking_for searching_for
    \bneed{_WHOM} \bwant{_WHOM} recruit opening vacanc \bas_an?\b
    \badding appoint taking_on hear_from jobs?_?[:\n|]
    position{_IS_NAMED} role{_IS_NAMED} post{_IS_NAMED} title{_IS_NAMED}
""")
_HIRES_ANYONE = any_of("""
    (スタッフ|バイト|パート|方|員|担当)(さん)?を?大?募 求めているのは お任せするのは
    を探して[いお][まり]
""")
_JOB_LABEL = any_of("""
    職種 募集(?!要項|背景|人数|条件|期間|企業) ポジション 役職 ^お?仕事$ どんなお?仕事
    position role job(?!_[ds]) title opening vacanc hiring post$
""")
# What only looks like an offer: 部長として活躍した, 開発の一員として, "we seek specialists".
_IN_THE_PAST = re.compile("[^、。]{0,8}?[しっきえれ]た(?![いくだ])")
_VAGUE = any_of("一員 プロ スペシャリスト specialists?")
_EMPLOYER = any_of("会社 法人 グループ 店$ employer")

# The subject of a line or a sentence: 看護師は…, 【看護師】, ①看護師、…, "Nurse: …".
_SUBJECT = re.compile(
    rf"{LINE_OPENING}[【\[<《〈≪]?(?:一方、|また、|まず|the |our )?"
    r"(?P<name>[^、,。:】\]>》〉≫(/|]{2,32}?)\s*"
    r"(?:には|については|は|[をも]\d名|[:】\]>》〉≫(/|、,]|\.\.\.|\s(?=[^a-z])|$"
    r"| (?:is|are|will|earns?|works?|gets?|pays?|starts?|must|needs?)\b)"
)
# Subjects that are a field of the posting, or a pronoun, and no job.
_FIELD = any_of(r"""
    給(?![餌食油]) 賃金 年収 年俸 報酬 日当 手当 賞与 雇用 勤務 待遇 条件 要項 概要 内容 時間 期間
    場所 会社 法人 備考 共通 休 募集 求人 応募 職種 採用 福利 費 [金額分制]$ ^\d(?!d) 例 試用 通常
    当社 今回 前者 後者 こちら どちら 仕事 業務 資格 経験$ 研修$ 社員$ 職場 方$ 必須 歓迎 完備
    [本新]人$ 件$ [年月週]度?$ pay salary rate wage tips compensation allowance basic bonus type
    terms hours schedule location company benefit details about contract job role position
    \b(q|a|we|you|it|this|they|ote|former|latter)\b
""")
# What a job's own line would state.
_OWN_TERMS = any_of(r"""
    \d[万千]?円 [$£€¥] 正社員 パート アルバイト 契約社員 業務委託 出来高 full.time part.time
""")
# Prose about a school or an employee has these too, so their subject must name a job.
_EXPERIENCE = any_of(r"未経験 経験\d 要経験")
_PERSON_AS_TOPIC = re.compile(
    rf"(?:[ー士師員工手長人係ド]|スタッフ|担当)(?:には|は)|^(?:{LIST_NUMBER})", re.MULTILINE
)
_NAMED_LAST = re.compile("のは")
# A name after (A) or ①, and a name that takes an amount: 品出しが1,080円.
_LISTED = re.compile(
    rf"(?P<marker>{LIST_NUMBER}) ?(?P<marked>[a-z][a-z ]{{1,30}}[a-z]|\w{{2,20}})(?=$|[ ,、:(])"
    r"|(?<![^\Wは])(?P<paid>[^\W\dはがを]{2,16})[はがを](?:[時日月]給|年収)?[\d,]+万?円"
)
# Far quicker to rule out than `_LISTED`: 円, or the end of a list number such as (a) or "1.".
_MAY_LIST = re.compile(r"[円❶-❾)\].](?<!\w\w[)\]])(?<!..\.)")
_MAX_TITLE_CHARS, _MAX_JOBS = 60, 40


@dataclass(frozen=True)
class Job:
    name: Mention
    """The whole compound: 配送ドライバー."""
    core: Mention
    """The word that says which job it is: ドライバー."""


def jobs_in(sentence: Sentence) -> list[Job]:
    names = grammar_of(sentence).job_names(sentence)
    return [Job(Mention(sentence, name), Mention(sentence, core)) for name, core in names]


class OfferedJobs:
    def __init__(self, posting: Document) -> None:
        self._posting = posting

    @cached_property
    def stated(self) -> list[Mention]:
        """Those in the title, under a label such as 職種, or that a sentence says it is hiring."""
        sentences = {self._posting[0]}
        for sentence in self._posting.sentences_matching(_MAY_OFFER):
            sentences.add(sentence)
            if (sentence.is_heading or sentence.answer) and sentence.following:
                sentences.add(sentence.following)
        in_order = sorted(sentences, key=lambda sentence: sentence.number)
        jobs = (job for sentence in in_order for job in jobs_in(sentence))
        return [job.name for job in jobs if _is_offered(job)][:_MAX_JOBS]

    @cached_property
    def vacancies(self) -> list[Mention]:
        """Those of `stated` that are sure enough to rule another job out."""
        current = (name for name in self.stated if not _IN_THE_PAST.match(name.after))
        return [name for name in current if not _VAGUE.fullmatch(name.text)]

    @cached_property
    def is_hiring(self) -> bool:
        """Whether it says whom it hires, if only as スタッフ."""
        return bool(self.stated or _HIRES_ANYONE.search(self._posting.text))

    @cached_property
    def sections(self) -> list[Mention]:
        """Subjects that each have terms of their own, if several do: 【経理】月給25万円."""
        matching = self._posting.sentences_matching
        with_terms = filter(None, map(_subject_or_heading, matching(_OWN_TERMS)))
        people = [*filter(_is_person, filter(None, map(_subject, matching(_PERSON_AS_TOPIC))))]
        people += filter(_is_job, filter(None, map(_subject_or_heading, matching(_EXPERIENCE))))
        # 土日だけ働けるのは配膳係で… names its subject last.
        named_last = (job.name for s in matching(_NAMED_LAST) for job in jobs_in(s))
        people += (
            name
            for name in named_last
            if _NAMED_LAST.search(name.before) and name.after[:1] == "で"
        )
        names = {(n.sentence.number, n.start): n for n in [*with_terms, *people, *self._listed()]}
        if len({name.text for name in names.values()}) < 2:
            return []
        return [names[position] for position in sorted(names)[:_MAX_JOBS]]

    def _listed(self) -> Iterator[Mention]:
        """Names that a later line refers to by their marker, and those that take an amount."""
        if not _MAY_LIST.search(self._posting.text):
            return
        seen = set[str]()
        for sentence in self._posting.sentences_matching(_LISTED):
            for match in _LISTED.finditer(sentence.text):
                marker, group = match["marker"], "marked" if match["marker"] else "paid"
                is_named = not marker or (
                    marker not in seen and self._posting.text.count(marker) > 1
                )
                seen.add(marker)
                if is_named and not _FIELD.search(match[group]):
                    yield Mention(sentence, sentence.token_range(*match.span(group)))


def _is_offered(job: Job) -> bool:
    name, sentence = job.name, job.name.sentence
    if name.is_denied or _EMPLOYER.search(job.core.text):
        return False
    if name.grammar.is_offer(name):
        return True
    is_title = sentence.number == 0 and len(sentence.text) < _MAX_TITLE_CHARS
    is_title &= not sentence.text.endswith((".", "?"))
    is_in_employer = re.search("会社|法人", name.before[-8:] + name.text)
    is_listed = (is_title or _JOB_LABEL.search(sentence.labels)) and not is_in_employer
    return bool(is_listed) and name.grammar.is_advertised(name)


def _subject_or_heading(sentence: Sentence) -> Mention | None:
    """Whose terms a sentence gives: its own subject's, its heading's, or the job's above it."""
    heading, previous = sentence.heading, sentence.previous
    if own := _subject(sentence) if sentence.number > 0 or sentence.label else None:
        return own
    if heading and heading.is_heading and heading.number > 0 and (name := _subject(heading)):
        return name
    is_short = previous is not None and len(previous.text) < _MAX_TITLE_CHARS
    names = [job.name for job in jobs_in(previous)] if previous and is_short else []
    return next((name for name in names if not name.after), None)


def _subject(sentence: Sentence) -> Mention | None:
    """Its subject, if that is a noun phrase that could name a job."""
    match = _SUBJECT.match(sentence.text)
    if match is None or _FIELD.search(match["name"]):
        return None
    words = sentence.token_range(*match.span("name"))
    tokens = sentence.tokens[words.start : words.stop]
    is_noun_phrase = all(t.pos in ("noun", "prefix", "mark") or t.text == "の" for t in tokens)
    is_employment = all(t.term and t.term.kind == "employment" for t in tokens)
    return Mention(sentence, words) if is_noun_phrase and not is_employment else None


def _is_job(subject: Mention) -> bool:
    return any(job.name.end == subject.end for job in jobs_in(subject.sentence))


def _is_person(subject: Mention) -> bool:
    """Whether it names someone who isn't just a colleague, or is a numbered line's whole text."""
    is_job = _is_job(subject)
    is_work = subject.tokens[-1].term is not None and subject.tokens[-1].term.kind == "work"
    if not subject.after:
        return is_job
    is_person = (is_job and not is_work) or subject.text.endswith(("担当", "人", "ガイド"))
    has_terms = any(t.term or t.is_number for t in subject.sentence.tokens[subject.words.stop :])
    return is_person and has_terms and not subject.grammar.is_colleague(subject)
