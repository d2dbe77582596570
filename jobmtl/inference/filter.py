"""Step 2, filter: what is wrong with a proposed phrase or headline, whoever proposed it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jobmtl.guards.form import FormRules
from jobmtl.guards.wording import wording
from jobmtl.inference.request import Request
from jobmtl.schema import Flag, TextTask
from jobmtl.signals.ngrams import BigramFluency
from jobmtl.text.hashing import content_of, is_content
from jobmtl.text.names import is_word

# Two outputs whose content words have a higher Dice overlap than this are one to an editor.
_MAX_OVERLAP = 0.7
# Faults of form that go away if the search does without one word.
_FAULTS_OF_ONE_WORD = ("stutter", "bracket", "never_opened")


class Tier(NamedTuple):
    """A candidate's faults, worst first. The reranker prefers a lower tier whatever its score."""

    limits_sex_or_age: bool
    is_flagged: bool
    resembles_avoided: bool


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
    """Words that an output may have although its posting doesn't, such as 募集."""
    form: FormRules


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
        if not keys:
            return Verdict(refused=True)
        verdict, folded = Verdict(), unicodedata.normalize("NFKC", text)
        self._check_options(verdict, text, folded, keys, request, title)
        if culprits := _words_matched(wording().sex_or_age, folded, keys):
            verdict.flags.append("sex_or_age")
            verdict.culprits += culprits
        if self.guards is not None:
            _check_claims(verdict, keys, request, title, self.guards.free_words)
            _check_form(verdict, keys, self.guards.form)
        if self.fluency is not None and not (verdict.refused or is_fluent):
            verdict.disfluency = self.fluency.disfluency(keys, request.words)
            if self.strict_fluency and verdict.disfluency >= 1:
                verdict.is_disfluent = True
                verdict.flags.append("rough_wording")
        return verdict

    def _check_options(
        self,
        verdict: Verdict,
        text: str,
        folded: str,
        keys: Sequence[str],
        request: Request,
        title: Sequence[str],
    ) -> None:
        options = request.options
        forbidden = [k for rule in options.forbidden for k in _words_matched(rule, folded, keys)]
        verdict.culprits += forbidden
        too_long = len(text) > (options.max_chars[self.task] or len(text))
        verdict.refused |= bool(forbidden) or too_long or not text
        if self.task == "headline" and options.avoid:
            letters, content, shared = _letters(keys), content_of(keys), content_of(title)
            verdict.refused |= any(_letters(avoided) == letters for avoided in options.avoid)
            verdict.resembles_avoided = any(
                are_alike(content_of(avoided), content, shared) for avoided in options.avoid
            )


def _check_claims(
    verdict: Verdict,
    keys: Sequence[str],
    request: Request,
    title: Sequence[str],
    free_words: frozenset[str],
) -> None:
    """Each word needs the posting's support, and so does each claim of several, such as 週3日."""
    # The title has passed the phrase's own filter, so a headline may repeat its words.
    supported = request.supported_keys
    unsupported = [k for k in keys if not (k in supported or k in free_words or k in title)]
    unsupported += request.support.unsupported(keys)
    verdict.refused |= bool(unsupported)
    verdict.culprits += unsupported


def _check_form(verdict: Verdict, keys: Sequence[str], form: FormRules) -> None:
    faults = list(form.faults(keys))
    strict = [(rule, key) for rule, key in faults if rule in form.strict]
    verdict.soft_faults = len(faults) - len(strict)
    verdict.culprits += [key for rule, key in strict if rule in _FAULTS_OF_ONE_WORD]
    if strict or not any(map(is_content, keys)):
        verdict.flags.append("rough_wording")


def limits_sex_or_age(text: str) -> bool:
    return bool(wording().sex_or_age.search(unicodedata.normalize("NFKC", text)))


def dice(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))


def are_alike(one: frozenset[str], other: frozenset[str], title: frozenset[str]) -> bool:
    """By their content words. Both must have the `title`, so all of it counts as one word."""
    placeholder = {""} if title else set()
    return dice(one - title | placeholder, other - title | placeholder) > _MAX_OVERLAP


def _letters(keys: Sequence[str]) -> str:
    return "".join(filter(is_word, keys))


def _words_matched(rule: re.Pattern[str], text: str, keys: Sequence[str]) -> list[str]:
    """For each match of `rule`, the last word inside it, or else the word that contains it."""
    culprits = []
    for found in filter(None, (match[0].lower() for match in rule.finditer(text))):
        inside = [key for key in keys if key in found and (is_content(key) or key == found)]
        culprits.append((inside or [key for key in keys if found in key] or [found])[-1])
    return culprits
