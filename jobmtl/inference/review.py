"""What is wrong with an output, judged on its final text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jobmtl.guards.form import FormRules
from jobmtl.guards.wording import wording
from jobmtl.inference.request import Request
from jobmtl.schema import Flag, TextTask
from jobmtl.text.hashing import content_of, is_content

# Outputs that share more of their content words than this, by Dice, are one output to an editor.
_ALIKE = 0.7


@dataclass
class Draft:
    slots: list[int]
    keys: list[str]
    text: str
    score: float | None = None
    """The decoder's log-probability, once known."""
    end: float = 0.0
    refused: bool = False
    """It makes a claim, or breaks what was asked: never to be shown."""
    flags: list[Flag] = field(default_factory=list)
    """Shown only if nothing better can be written."""
    stale: bool = False
    """Like one of those to avoid."""
    blemishes: int = 0
    """Breaches of rules that real outputs often break too."""
    oddity: float = 0.0
    culprits: list[str] = field(default_factory=list)
    """The words to do without in another search."""

    @cached_property
    def content(self) -> frozenset[str]:
        return content_of(self.keys)

    @property
    def likelihood(self) -> float:
        """For a word, on average."""
        return (self.score or 0) / (len(self.keys) + 1)

    @property
    def tier(self) -> tuple[bool, ...]:
        """A lower tier always wins."""
        return self.refused, "sex_or_age" in self.flags, bool(self.flags), self.stale

    @property
    def is_clean(self) -> bool:
        return not any(self.tier)


def review(
    draft: Draft, task: TextTask, request: Request, form: FormRules | None, title: frozenset[str]
) -> None:
    """With no `form` the guards are off, and only what was asked for is checked."""
    brief, folded = request.brief, unicodedata.normalize("NFKC", draft.text)
    refusals = [key for rule in brief.forbidden for key in _matched(rule, folded, draft.keys)]
    if limiting := _matched(wording().sex_or_age, folded, draft.keys):
        draft.flags.append("sex_or_age")
    draft.culprits += limiting
    if form is not None:
        refusals += request.backing.unbacked(draft.keys)
        faults = list(form.faults(draft.keys))
        serious = [(rule, key) for rule, key in faults if rule in form.strict]
        draft.blemishes = len(faults) - len(serious)
        if serious or not any(map(is_content, draft.keys)):
            draft.flags.append("rough_wording")
        draft.culprits += [
            key for rule, key in serious if rule in ("stutter", "bracket", "never_opened")
        ]
    draft.culprits += refusals
    draft.refused = bool(refusals) or not 0 < len(draft.text) <= (brief.max_chars[task] or 10**6)
    if task == "headline" and brief.avoid:
        draft.refused |= any(_letters(keys) == _letters(draft.keys) for keys in brief.avoid)
        draft.stale = any(are_alike(content_of(keys), draft.content, title) for keys in brief.avoid)


def limits_sex_or_age(text: str) -> bool:
    return bool(wording().sex_or_age.search(unicodedata.normalize("NFKC", text)))


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def are_alike(
    ours: frozenset[str], theirs: frozenset[str], shared: frozenset[str] = frozenset()
) -> bool:
    """Words that both must have, such as the job's name, count as one."""
    together = {""} if shared else set()
    return overlap(ours - shared | together, theirs - shared | together) > _ALIKE


def _letters(keys: Sequence[str]) -> str:
    return "".join(key for key in keys if key.isalnum())


def _matched(rule: re.Pattern[str], text: str, keys: Sequence[str]) -> list[str]:
    """For each match, the last word inside it, or else the word that it is inside."""
    culprits = []
    for found in filter(None, (match[0].lower() for match in rule.finditer(text))):
        inside = [key for key in keys if key in found and (is_content(key) or key == found)]
        culprits.append((inside or [key for key in keys if found in key] or [found])[-1])
    return culprits
