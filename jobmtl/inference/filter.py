"""Step 2, filter: what is wrong with a proposed phrase or headline, whoever proposed it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple

from jobmtl.guards.conjugation import misjoins
from jobmtl.guards.findings import Finding
from jobmtl.guards.form import FormRules, is_error
from jobmtl.guards.sentences import Document
from jobmtl.guards.support import check_claims, places_in
from jobmtl.guards.wording import wording
from jobmtl.inference.posting import PostingText
from jobmtl.inference.request import Request, ResolvedOptions
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Flag, ProblemKind, TextTask
from jobmtl.signals.ngrams import BigramFluency
from jobmtl.text.hashing import content_of, is_content
from jobmtl.text.names import is_word
from jobmtl.text.words import key_of

# Two outputs whose content words have a higher Dice overlap than this are one to an editor.
_MAX_OVERLAP = 0.7
# Faults of form that go away if the search does without one word.
_FAULTS_OF_ONE_WORD = ("stutter", "bracket", "never_opened")


class Tier(NamedTuple):
    """A candidate's faults, worst first. The reranker prefers a lower tier whatever its score."""

    limits_sex_or_age: bool
    is_flagged: bool
    resembles_avoided: bool


class Fault(NamedTuple):
    """Anything but a false claim that `review` reports."""

    kind: ProblemKind
    rule: str
    text: str


@dataclass
class Verdict:
    refused: bool = False
    """It makes an unsupported claim or breaks the caller's options, and is never returned."""
    flags: list[Flag] = field(default_factory=list)
    """Faults with which it is returned only if every other candidate has one too."""
    resembles_avoided: bool = False
    """It is close to, but not the same as, a headline in the `avoid` option."""
    soft_faults: int = 0
    """How many rules of form it breaks that the board's own outputs often break too."""
    disfluency: float = 0.0
    is_disfluent: bool = False
    """Its disfluency is a fault, and doesn't just lower its score."""
    culprits: list[str] = field(default_factory=list)
    """The words at fault, which the next beam search may not use."""
    findings: list[Finding] = field(default_factory=list, compare=False)
    """Each claim, with the fact that supports it or the reason why none does."""
    faults: list[Fault] = field(default_factory=list, compare=False)

    @property
    def tier(self) -> Tier:
        return Tier("sex_or_age" in self.flags, bool(self.flags), self.resembles_avoided)

    @property
    def is_clean(self) -> bool:
        return not (self.refused or self.flags or self.resembles_avoided)


@dataclass(frozen=True)
class Guards:
    """What training learnt of the board's own phrases or headlines."""

    free_words: frozenset[str]
    """Words that the decoder may write although the posting lacks them, such as 募集."""
    form: FormRules
    companies: frozenset[str] = frozenset()
    grammar: bool = False
    """Whether the rules of Japanese conjugation and compounds apply."""

    @classmethod
    def of(cls, lexicon: Lexicon, task: TextTask, grammar: bool = True) -> "Guards":
        grammar &= lexicon.language == "ja"
        if (output := lexicon.outputs.get(task)) is None:
            return cls(frozenset(), FormRules.general(), lexicon.companies, grammar)
        return cls(output.free, output.form, lexicon.companies, grammar)


@dataclass(frozen=True)
class Filter:
    task: TextTask
    guards: Guards | None = None
    """None with `decode.guards` off: claims and form are then not checked."""
    fluency: BigramFluency | None = None
    strict_fluency: bool = False
    """Whether the board's own outputs are fluent enough for a bad bigram to count as a fault."""

    def check(
        self,
        text: str,
        keys: Sequence[str],
        request: Request,
        title: Sequence[str] = (),
        is_fluent: bool = False,
    ) -> Verdict:
        """`keys` are the words of `text`. `title` is the phrase that a headline should contain."""
        if not (keys and text):
            return Verdict(refused=True)
        verdict = self.check_text(text, keys, request.posting, request.options, title)
        if self.task == "headline" and (avoid := request.options.avoid.values()):
            letters, content, shared = _joined_words(keys), content_of(keys), content_of(title)
            verdict.refused |= any(_joined_words(avoided) == letters for avoided in avoid)
            verdict.resembles_avoided = any(
                are_alike(content_of(a), content, shared) for a in avoid
            )
        if self.fluency is not None and not (verdict.refused or is_fluent):
            verdict.disfluency = self.fluency.disfluency(keys, request.words)
            if self.strict_fluency and verdict.disfluency >= 1:
                verdict.is_disfluent = True
                verdict.flags.append("rough_wording")
        return verdict

    def check_text(
        self,
        text: str,
        keys: Sequence[str],
        posting: PostingText,
        options: ResolvedOptions,
        title: Sequence[str] = (),
    ) -> Verdict:
        """The checks that apply to anyone's text. This is all that `review` runs."""
        verdict = Verdict()
        _check_board(verdict, text, keys, posting, options, options.max_chars[self.task])
        for words in _matches(wording().sex_or_age, text):
            verdict.faults.append(Fault("sex_or_age", "sex_or_age", words))
            verdict.culprits.append(_culprit(words, keys))
            verdict.flags = ["sex_or_age"]
        if self.guards is not None:
            _check_claims(verdict, text, keys, posting, self.guards, title)
            _check_form(verdict, keys, self.guards.form)
            if self.guards.grammar:
                _check_conjugation(verdict, keys, posting)
        return verdict


def _check_board(
    verdict: Verdict,
    text: str,
    keys: Sequence[str],
    posting: PostingText,
    options: ResolvedOptions,
    max_chars: int | None,
) -> None:
    matches = (words for rule in options.forbidden for words in _matches(rule, text))
    faults = [Fault("board", "forbidden", words) for words in matches]
    if not options.allows_places:
        faults += (
            Fault("board", "place", place.spelling) for place in places_in(text, posting.facts)
        )
    verdict.culprits += (_culprit(fault.text, keys) for fault in faults)
    if max_chars and len(text) > max_chars:
        faults.append(Fault("board", "too_long", text[max_chars:]))
    verdict.faults += faults
    verdict.refused |= bool(faults)


def _check_claims(
    verdict: Verdict,
    text: str,
    keys: Sequence[str],
    posting: PostingText,
    guards: Guards,
    title: Sequence[str],
) -> None:
    # The title has passed the phrase's own filter, so a headline may repeat its job class.
    free = guards.free_words.union(title) if title else guards.free_words
    verdict.findings = check_claims(text, posting.facts, free, guards.companies)
    if false := [finding.claim.mention for finding in verdict.findings if finding.reason]:
        verdict.refused = True
        verdict.culprits += (_culprit(claim.text, keys) for claim in false)


def _check_form(verdict: Verdict, keys: Sequence[str], form: FormRules) -> None:
    faults = list(form.faults(keys))
    strict = [(rule, key) for rule, key in faults if rule in form.strict]
    verdict.soft_faults = len(faults) - len(strict)
    verdict.culprits += [key for rule, key in strict if rule in _FAULTS_OF_ONE_WORD]
    verdict.faults += (Fault("broken", rule, key) for rule, key in strict if is_error(rule, key))
    if not (has_content := any(map(is_content, keys))):
        verdict.faults.append(Fault("broken", "no_content", "".join(keys)))
    if strict or not has_content:
        verdict.flags.append("rough_wording")


def _check_conjugation(verdict: Verdict, keys: Sequence[str], posting: PostingText) -> None:
    reported = {fault.text for fault in verdict.faults if fault.rule == "loose_end"}
    for text, culprit in misjoins(keys, posting.cleaned):
        if text not in reported:
            verdict.faults.append(Fault("broken", "conjugation", text))
            verdict.culprits.append(culprit)
            if "rough_wording" not in verdict.flags:
                verdict.flags.append("rough_wording")


def limits_sex_or_age(text: str) -> bool:
    return bool(wording().sex_or_age.search(unicodedata.normalize("NFKC", text)))


def dice(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))


def are_alike(one: frozenset[str], other: frozenset[str], title: frozenset[str]) -> bool:
    """By their content words. Both must have the `title`, so all of it counts as one word."""
    placeholder = {""} if title else set()
    return dice(one - title | placeholder, other - title | placeholder) > _MAX_OVERLAP


def _joined_words(keys: Sequence[str]) -> str:
    return "".join(filter(is_word, keys))


def _matches(rule: re.Pattern[str], text: str) -> list[str]:
    """What `rule` matches in the NFKC form of `text`, as `text` spells it."""
    if not rule.search(folded := unicodedata.normalize("NFKC", text)):
        return []
    spans = (match.span() for match in rule.finditer(folded) if match[0])
    return [text[slice(*span)] for span in starmap(Document(text).original_span, spans)]


def _culprit(words: str, keys: Sequence[str]) -> str:
    """The key to ban so as to avoid `words`: its number or last word, or else the key around it."""
    words = key_of(words)
    inside = [key for key in keys if key in words and (is_content(key) or key == words)]
    numbers = [key for key in inside if key.isdigit()]
    return (numbers or inside or [key for key in keys if words in key] or [words])[-1]
