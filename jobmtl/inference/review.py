"""The filter's verdict in plain words: what is wrong, and the passages that support the rest."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from jobmtl.guards.claims import Claim
from jobmtl.guards.findings import Finding, Reason
from jobmtl.guards.sentences import Sentence
from jobmtl.inference.filter import Verdict
from jobmtl.inference.posting import PostingText
from jobmtl.schema import Passage, Problem, Review

_FALSE_CLAIMS = {
    Reason.ABSENT: "The posting doesn't state {claim}.",
    Reason.DIFFERENT: "The posting doesn't state {claim}. The nearest is: {fact}",
    Reason.OTHER_PARTY: "The posting mentions {claim}, but not as this job's: {fact}",
    Reason.NOT_OFFERED: "The posting mentions {claim}, but doesn't offer that job: {fact}",
    Reason.OTHER_JOB: "The posting states {claim} of another job: {fact}",
    Reason.CONTRADICTED: "The posting says the opposite of {claim}: {fact}",
    Reason.WEAKER: "The headline says more of {claim} than the posting does: {fact}",
    Reason.CONDITIONAL: "The headline leaves out the condition on {claim}: {fact}",
}
_FAULTS = {
    "stutter": "{text} comes twice in a row.",
    "bracket": "The bracket {text} has no partner, or encloses nothing.",
    "never_opened": "The bracket {text} was never opened.",
    "loose_end": "The headline breaks off at {text}.",
    "conjugation": "The words or endings in {text} don't fit together, or are unfinished.",
    "label_alone": "The headline is only a label in brackets.",
    "no_content": "The headline has no word that says anything.",
    "forbidden": "The board doesn't allow {text}.",
    "place": "The board doesn't allow a place, such as {text}.",
    "too_long": "These characters are past the length limit: {text}",
    "sex_or_age": "{text} may limit applicants by sex or age.",
}
_MAX_QUOTED_CHARS = 120


def review_of(verdict: Verdict, posting: PostingText) -> Review:
    problems = [
        *_false_claims(verdict.findings),
        *(
            Problem(kind=f.kind, text=f.text, message=_FAULTS[f.rule].format(text=f"“{f.text}”"))
            for f in verdict.faults
        ),
    ]
    return Review(
        problems=list(dict.fromkeys(problems)), support=support_of(verdict.findings, posting)
    )


def reasons_against(verdict: Verdict, posting: PostingText) -> list[str]:
    """Why a verdict isn't clean, for whoever is to write the text again."""
    if verdict.is_clean:
        return []
    if problems := review_of(verdict, posting).problems:
        return [problem.message for problem in problems]
    is_used = verdict.resembles_avoided or verdict.refused
    return ["It is too like one that is already used." if is_used else "Its form is unusual here."]


def support_of(findings: Iterable[Finding], posting: PostingText) -> list[Passage]:
    """The sentence that each standing claim rests on, in the posting's order."""
    standing = [finding for finding in findings if finding.reason is None]
    sentences = {f.fact.sentence for f in standing if f.fact and f.claim.kind != "word"}
    for word in (f.claim.mention.text for f in standing if f.claim.kind == "word"):
        # A plain word needs no passage of its own if one that is already chosen has it.
        if not any(word in chosen.text for chosen in sentences):
            affirmed = (fact for fact in posting.facts.of_words(word) if not fact.is_denied)
            sentences.update(fact.sentence for fact in islice(affirmed, 1))
    sentences.update([sentence.answer for sentence in sentences if sentence.answer])
    spans = sorted(s.document.original_span(s.start, s.start + len(s.text)) for s in sentences)
    return posting.passages(spans)


def _false_claims(findings: Sequence[Finding]) -> Iterator[Problem]:
    """One problem for each stretch of the headline, however many claims it makes."""
    reported: list[Claim] = []
    for finding in sorted(findings, key=lambda finding: _span(finding.claim)):
        claim, (start, _) = finding.claim, _span(finding.claim)
        if finding.reason is None or (reported and start < _span(reported[-1])[1]):
            continue
        reported.append(claim)
        text = claim.mention.sentence.document.original[slice(*_span(claim))]
        fact = _quoted(finding.fact.sentence) if finding.fact else ""
        message = _FALSE_CLAIMS[finding.reason].format(claim=f"“{text}”", fact=fact)
        yield Problem(kind="false", text=text, message=message)


def _span(claim: Claim) -> tuple[int, int]:
    """In the headline, with a predicate such as 歓迎 or なし that follows the claim."""
    mention, offset = claim.mention, claim.mention.sentence.start
    return mention.sentence.document.original_span(
        offset + mention.start, offset + mention.stated_end
    )


def _quoted(sentence: Sentence) -> str:
    last, document = sentence.answer or sentence, sentence.document
    span = document.original_span(sentence.start, last.start + len(last.text))
    text = " ".join(document.original[slice(*span)].split())
    return f"“{text if len(text) <= _MAX_QUOTED_CHARS else text[:_MAX_QUOTED_CHARS] + '…'}”"
