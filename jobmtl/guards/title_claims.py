"""The rule for a headline's job: it must be the one on offer, not one that is only mentioned."""

import re
from collections.abc import Iterator

from jobmtl.guards.claims import Claim
from jobmtl.guards.facts import Facts
from jobmtl.guards.findings import Finding, Reason, absent, best_finding
from jobmtl.guards.mentions import Mention
from jobmtl.guards.objections import Comparison

_MAX_CUT_CHARS = 5
_KANJI = re.compile("[一-鿿]")
_ASSISTANT = "アシスタント"
_LICENSED = re.compile("[士師]$")
_PERSON_SUFFIX = re.compile("(?<=..)[員工手職者士]$")
# What follows a job that the reader has or wants.
_APPLICANT = re.compile(
    "未経験|の方を(?:大?募集|お?迎えし?た[いく])|の(?:みな|皆)(?:さん|さま|様)!"
)
_MODIFIER = re.compile(r"\b(?!(?:our|the|an?|to|and|or|your|their) )([a-z]+) $")


def check_job(claim: Claim, pair: Comparison) -> Finding:
    found, job, posting = _check_mentions(claim, pair), claim.mention, pair.facts
    if found.reason not in (Reason.ABSENT, Reason.NOT_OFFERED) or posting.jobs.vacancies:
        return found
    # A posting may describe the work and never name the job. A licence has to be named.
    if job.term and not _LICENSED.search(job.term.name) and posting.is_mostly_about(job.term):
        work = [fact for fact in posting.of_term(job.term) if not _names_person(fact, job)]
        # 開発はしません denies the work, and 技術に制限はない doesn't.
        if not any(fact.is_flatly_denied and fact.after.startswith("は") for fact in work):
            return Finding(claim, next(iter(work), None))
    return found


def _check_mentions(claim: Claim, pair: Comparison) -> Finding:
    said, jobs = claim.mention, pair.facts.jobs
    # Most postings name the job plainly, and then their other sentences needn't be read.
    if plain := next((f for f in _mentions(said, pair.facts) if _is_own_role(f, said)), None):
        return Finding(claim, plain)
    facts = list(_mentions(said, pair.facts))
    if offer := next((fact for fact in facts if _is_in_offer(fact, pair)), None):
        return Finding(claim, offer)
    is_person = _is_person(said)
    people = {fact for fact in facts if is_person and _names_person(fact, said)}
    facts = [fact for fact in facts if fact not in people or _may_be_the_same(fact, said)]
    if not facts:
        return Finding(claim) if _may_go_unnamed(said, pair) else absent(claim)

    def objection(fact: Mention) -> Reason | None:
        grammar, is_only_the_work = fact.grammar, is_person and fact not in people
        is_denied = fact.is_flatly_denied or (fact.is_denied and is_only_the_work)
        if is_denied and not grammar.prefix(fact):
            return Reason.CONTRADICTED
        if fact in people and jobs.is_hiring:
            is_theirs = not (grammar.is_role(fact) or _APPLICANT.match(fact.after))
        else:
            is_theirs = not is_only_the_work and grammar.is_colleague(fact)
        return Reason.NOT_OFFERED if is_theirs or grammar.is_elsewhere(fact) else None

    # 配送 doesn't make ドライバー true if the drivers are other people than those being hired.
    named = [fact for fact in facts if fact in people]
    return best_finding(claim, named if named and jobs.is_hiring else facts, objection)


def _mentions(job: Mention, facts: Facts) -> Iterator[Mention]:
    """Of the job, or of its work: 検査 supports 検査員."""
    return facts.of_term(job.term) if job.term else facts.of_words(_PERSON_SUFFIX.sub("", job.text))


def _may_go_unnamed(job: Mention, pair: Comparison) -> bool:
    """A job that the posting never names may be the board's class, a synonym or a wider title."""
    # A class replaces the title, and isn't added to it as in エンジニア事務.
    previous = job.sentence.tokens[: job.words.start][-1:]
    is_added = job.sentence.is_japanese and any(t.term and t.term.kind == "job" for t in previous)
    if all(token.text in pair.free for token in job.tokens) and not is_added:
        return True
    # The バー of カバー and the Bar of Barber are other words, and no synonyms.
    is_cut = pair.facts.document.has(job.text) and not job.term and len(job.text) <= _MAX_CUT_CHARS
    if _LICENSED.search(job.text) or (is_cut and not _KANJI.search(job.text)):
        return False
    if job.term is None or job.term.name == _ASSISTANT:
        return True
    # A listed job's synonyms are known, so a posting that names its own job means another.
    return not (pair.facts.jobs.is_hiring if _is_person(job) else pair.facts.jobs.stated)


def _is_person(job: Mention) -> bool:
    """看護師 is a person, and 経理 a kind of work."""
    if job.term:
        return job.term.kind == "job"
    return bool(job.grammar.PERSON.search(job.text) or re.match("員|を?募集", job.after))


def _is_own_role(fact: Mention, job: Mention) -> bool:
    grammar = fact.grammar
    is_named = fact.text == job.text and grammar.is_role(fact)
    return is_named and not (fact.is_denied or grammar.is_elsewhere(fact) or fact.sentence.answer)


def _names_person(fact: Mention, job: Mention) -> bool:
    """Whether it is the person, and not the work: 検査員 or "inspectors", but not "inspection"."""
    if job.term and fact.term:
        return fact.term.kind == "job"
    return f"{fact.text}{fact.after}".startswith(job.text.removesuffix("s"))


def _may_be_the_same(person: Mention, job: Mention) -> bool:
    """A posting's "project managers" say nothing about a Billing Manager, either way."""
    modifiers = (_MODIFIER.search(mention.before) for mention in (person, job))
    return len({match[1] for match in modifiers if match}) < 2 or person.grammar.is_role(person)


def _is_in_offer(fact: Mention, pair: Comparison) -> bool:
    """Whether a word is part of an offered job's name. 保育補助 doesn't offer 保育."""
    for name in [*pair.facts.jobs.stated, *pair.facts.jobs.sections]:
        if name.sentence is fact.sentence and fact.words.start in name.words:
            is_helper = any(t.name == _ASSISTANT for t in name.tokens if t.start > fact.start)
            return not is_helper or _ASSISTANT in pair.headline.words
    return False
