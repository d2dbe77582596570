"""Finds words that the body uses of someone else: a colleague, a client or another vacancy."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from jobmtl.evaluation.audit.findings import Body, Finding
from jobmtl.evaluation.audit.modality import Mention
from jobmtl.evaluation.audit.morphology import Word

_JOB = re.compile(
    "[一-鿿]{1,2}[師士]|[一-鿿]{2}(?<![社職])(?<!従業)[員工]|運転手|助手|店長|秘書|営業|事務|経理|人事"
    "|職人|監督|大工|エンジニア|シェフ|[ァ-ヺー]{2,12}(?:[ナマサバラ]ー|ジャー|[^ンー]ター|[リィ]スト)"
    r"|\b(?:[a-z]{3,}(?:ist|ician|[ae]nt|er|[nsty]or|ive)|nurse|chef|cook|analyst|clerk|surgeon"
    r"|attorney|paralegal|pilot|mechanic|aide|architect|associate)\b"
)
_WORK = re.compile("(?:スタッフ|職|担当|係|管理|清掃|製造|販売|倉庫|受付|調理|配送|開発|ホール)$")
_AS_TITLE = re.compile(r"職?(?:\d+名)?(?:[をの]?大?募集|のお?仕事|として|$|[/|(】,]| (?:-|at|in) )")
# A line break stands for the job: "as a …", a heading of its own, …として, …を募集.
_AS_APPLICANT = re.compile(
    r"\bas (?:an?|the) [\w ]*\n|^[^:、ぁ-ん]{0,16}\n$"
    r"|\n(?:さん)?(?:として|職|候補|見習い|の卵|のお?仕事|業務|免許|資格|です|になり|が(?:足り|不足|必要)"
    r"|[をも](?:お?任せ|担当|お願い|求|探|目指|迎)|[^のに]{0,20}募集(?!を?終)|.{0,20}の募集"
    r"|s? (?:will|is|are|must|position|role)\b)"
)
_VACANCY = re.compile(
    r"(?:職種名?|募集)[:】\n ]\s?([^\n(]{2,40})"
    r"|([一-鿿ァ-ヺー・と]{2,20})[をの]?(?:\d名)?(?:大?募集(?!を?終|は)|採用しま|の求人)"
    r"|\b(?:(?:position|role|job|title|opening): |(?:hiring|needs|seeks|looking for) an? )"
    r"((?:(?! (?:to|who|for|in|at|with) )[^.,\n]){3,50})"
)
_NAME = re.compile(
    r"[一-鿿ァ-ヺー々]{2,}?(?=勤務|[^一-鿿ァ-ヺー々]|$)"
    r"|(?:(?<=\bat )|(?<=\bin )|(?<=- ))[A-Z][a-z]+(?: [A-Z][a-z]+)*"
)
_AS_EMPLOYER = re.compile(r"勤務|(?:の\w{1,4})?で働|の正?社員|が.*(?:募集|採用|雇用)")
_AS_ADDRESS = re.compile(r"(?:の\w{1,4})?で(?!き)|の[^、を]{2,8}(?:を?募集|$|/)|$|[/|,]| - ")
_OTHER_PARTY = re.compile(
    "取引先|顧客|クライアント|荷主|納品|仕入|提携先|親会社|前職|以前|かつて|輸[出入]|出荷|出身|勤めてい"
    r"|閉鎖|から\w+移転"
    r"|\b(?:headquartered in\W+$|clients?(?!.* in )|suppliers?|formerly|previously)"
)
_OWN_PARTY = re.compile(
    "勤務|働|募集|求人|採用|場所|所在|配属|雇用|エリア|オフィス|事務所|拠点|[当弊自会本]社|駅|[市区町村県]"
)
_ADDRESS = re.compile("勤務[地先]|[一-鿿]{2}[市区]")
_SUBJECT = re.compile(
    r"(?:^|(?<=[。、\n])|(?<=\. ))(?:[^\w\n]|[a\d][.)]){0,4}(?:[^。\n]{0,20}\bneed an? )?"
    r"(?P<name>\w{0,3}?[一-鿿ァ-ヺー]{2,12}し?|[a-z]+(?: [a-z]+){0,3}?)"
    r"(?:は|が|[:】>、(|\n]|\.\.\.|s? (?:on|at|earns?|will|works?|is|are) )"
)
_FIELD = re.compile(
    r"給|[費金料者件円]$|手当|年[収俸]|月収|賞与|待遇|報酬|勤務|期間|研修|内容|福利|要項|内訳|社員"
    r"|pay|salary|rate|bonus|benefit|allowance|compensation"
)
_SHARED = re.compile(r"共通|どちら|いずれも|両職|全職|\b(?:both|all|either)\b|\n\n|\n【")
_AMOUNT = re.compile(r"[\d万]円|[$£€]\d")
_TERMS = re.compile(rf"{_AMOUNT.pattern}|経験|社員|パート|勤務|休み|remote|on.site|-time")


def misattributed(headline: Body, words: Sequence[Word], body: Body) -> Iterator[Finding]:
    """Jobs, employers and workplaces that the body names only as other people's."""
    for job in _JOB.finditer(headline.folded):
        is_title = _AS_TITLE.match(headline.mention(*job.span()).after)
        if is_title and _is_another_job(job[0], headline, body):
            yield headline.finding("job", *job.span())
    for name in () if _OTHER_PARTY.search(headline.folded) else _NAME.finditer(headline.text):
        claim = headline.mention(*name.span())
        inside = [word for word in words if name.start() <= word.start < name.end()]
        is_proper = any(word.is_listed and word.is_a("名詞", "固有名詞") for word in inside)
        is_employer = bool(_AS_EMPLOYER.match(claim.after))
        if is_employer or ((is_proper or name[0].isascii()) and _AS_ADDRESS.match(claim.after)):
            mentions = list(body.find_word(claim.text))
            has_address = is_proper and is_employer and bool(_ADDRESS.search(body.folded))
            if mentions and all(_is_another_party(mention, has_address) for mention in mentions):
                yield headline.finding("party", *name.span())


def without_other_jobs(headline: Body, body: Body) -> Body | None:
    """The body less what it says of vacancies that the headline isn't for, if it has any."""
    text = body.folded
    subjects = [match for match in _SUBJECT.finditer(text) if not _FIELD.search(match["name"])]
    sections = []
    for subject, following in zip(subjects, [*subjects[1:], None], strict=False):
        end = following.start() if following else len(text)
        end = shared.start() if (shared := _SHARED.search(text, subject.end(), end)) else end
        # Unless the subject is a heading, what is said of it ends with its line.
        if "\n" not in text[subject.end() - 1 : subject.end() + 1]:
            end = subject.end() + len(text[subject.end() : end].partition("\n")[0])
        sections.append((subject["name"], subject.start(), end))
    overlaps = {
        name: SequenceMatcher(None, name, headline.folded).find_longest_match().size / len(name)
        for name, start, end in sections
        if (_TERMS if _JOB.search(name) or _WORK.search(name) else _AMOUNT).search(text, start, end)
    }
    best = max(overlaps.values(), default=0)
    cuts = [cut for name, *span in sections if overlaps.get(name, 1) < best for cut in span]
    kept = (
        text[start:end] for start, end in zip([0, *cuts[1::2]], [*cuts[::2], None], strict=True)
    )
    return Body("\n".join(kept), body.analyzer) if cuts and best > 0.5 else None


def _is_another_job(job: str, headline: Body, body: Body) -> bool:
    """Whether the body has this job, but says that it is recruiting for a different one."""
    mentions = list(body.find_word(job))
    if not mentions or any(_AS_APPLICANT.search(f"{m.before}\n{m.after}") for m in mentions):
        return False
    vacancies = ["".join(groups) for groups in _VACANCY.findall(body.folded)]
    # A short first line that isn't a sentence is the posting's title.
    if title := re.match(r"[^。.\n]{2,70}\n", body.folded):
        vacancies += re.findall(f"{_JOB.pattern}|スタッフ", title[0])
    if job.isascii():
        vacancies = _JOB.findall(" ".join(vacancies))
    # 仲間を募集 names no job, and so rules none out.
    is_stated = any(_JOB.search(vacancy) or _WORK.search(vacancy) for vacancy in vacancies)
    return is_stated and not any(job in v or v[-4:] in headline.folded for v in vacancies)


def _is_another_party(name: Mention, has_address: bool) -> bool:
    """Whether the sentence is about a third party, or an aside in a body that has an address."""
    if _OTHER_PARTY.search(name.before[-30:]) or _OTHER_PARTY.search(
        name.after[:16].split("、")[0]
    ):
        return True
    return has_address and not _OWN_PARTY.search(name.before + name.text + name.after)
