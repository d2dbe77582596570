"""Puts a posting's best hooks and titles into the frames that suit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.spans.analysis import Analysis, RankedHook, RankedTitle, Rankers
from jobmtl.spans.chunks import read_document
from jobmtl.spans.frames import Style
from jobmtl.spans.linear import Features
from jobmtl.spans.quality import (
    NO_HOOK,
    Logits,
    Quality,
    hook_features,
    lead_features,
    link_features,
    title_features,
)

_HOOKS_SCORED, _HOOKS_FRAMED, _LEADS = 32, 8, 3
# A hook that shares more of its words than this with a better one is the same to an editor.
_MAX_SHARED_WORDS = 0.8


class SpanModel(BaseModel, extra="forbid"):
    """The starter's rankers, refined on one board, with that board's style."""

    rankers: Rankers
    quality: Quality
    style: Style = Style()

    def composer(self, body: str) -> "Composer":
        """`body` is cleaned. Nothing is parsed until it is needed."""
        analysis = Analysis(read_document(body), self.rankers, not self.style.has_titles)
        return Composer(analysis, self.style, self.quality)


class Composed(NamedTuple):
    text: str
    quality: float


@dataclass(frozen=True)
class Composer:
    analysis: Analysis
    style: Style
    quality: Quality

    def plain(self, title: RankedTitle, max_chars: int | None) -> Composed:
        """The title alone, with the board's ending."""
        text = next(self.style.ended(title.text, self._limit(max_chars)), title.text)
        logits = self.quality.logits(title_features(title) | NO_HOOK)
        return Composed(text, self.quality.chance(logits, may_be_plain=not self.style.has_hooks))

    def headlines(self, titles: Sequence[RankedTitle], max_chars: int | None) -> Iterator[Composed]:
        """Best first, with one for each different hook. An article's need no `titles`."""
        if not self.style.has_hooks:
            return
        limit, taken = self._limit(max_chars), list[frozenset[str]]()
        room = limit - min((len(title.text) for title in titles), default=0)
        for page in self._pages(room):
            framed = [
                (max(found, key=lambda composed: composed.quality), ranked.hook.words)
                for ranked, logits in page
                if (found := list(self._framed(ranked, logits, titles, limit)))
            ]
            for composed, words in sorted(framed, key=lambda pair: -pair[0].quality):
                if all(len(words & w) <= _MAX_SHARED_WORDS * len(words | w) for w in taken):
                    taken.append(words)
                    yield composed

    def with_leads(self, ranked: RankedHook, limit: int) -> Iterator[tuple[RankedHook, str]]:
        """An article's hook after each other that fits and says something else, best first."""
        hook = ranked.hook
        for lead in self.analysis.hooks[:_HOOKS_SCORED]:
            text = lead.hook.text + ("！" if lead.hook.kind == "statement" else "　") + hook.text
            most_shared = min(2, len(lead.hook.words), len(hook.words)) - 1
            if len(text) <= limit and len(lead.hook.words & hook.words) <= most_shared:
                yield lead, text

    def _pages(self, max_chars: int) -> Iterator[list[tuple[RankedHook, Logits]]]:
        """The hooks that fit, a few at a time, since most callers need only the first few."""
        hooks = [ranked for ranked in self.analysis.hooks if len(ranked.hook.text) <= max_chars]
        for start in range(0, len(hooks), _HOOKS_SCORED):
            some = hooks[start : start + _HOOKS_SCORED]
            scored = [(ranked, self.quality.logits(hook_features(ranked))) for ranked in some]
            scored.sort(key=lambda pair: -self.quality.chance(pair[1]))
            yield from (scored[n : n + _HOOKS_FRAMED] for n in range(0, len(scored), _HOOKS_FRAMED))

    def _framed(
        self, ranked: RankedHook, of_hook: Logits, titles: Sequence[RankedTitle], limit: int
    ) -> Iterator[Composed]:
        def composed(text: str, features: Features, of_other_parts: Logits) -> Composed:
            return Composed(
                text, self.quality.chance(self.quality.logits(features, of_other_parts))
            )

        if self.analysis.is_article:
            yield composed(ranked.hook.text, {}, of_hook)
            for lead, text in islice(self.with_leads(ranked, limit), _LEADS):
                yield composed(text, lead_features(lead, ranked), of_hook)
        for title in titles:
            of_both = self.quality.logits(title_features(title), of_hook)
            for link in self.style.links_after(ranked.hook):
                unended = self.style.joined(ranked.hook, link) + title.text
                if ended := next(self.style.ended(unended, limit), None):
                    yield composed(ended, link_features(ranked, link, title), of_both)

    def _limit(self, max_chars: int | None) -> int:
        return min(max_chars or self.style.max_chars, self.style.max_chars)
