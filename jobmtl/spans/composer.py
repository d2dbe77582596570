"""Puts a posting's best hooks and titles into the frames that suit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.spans.analysis import Analysis, RankedHook, RankedTitle, Rankers
from jobmtl.spans.chunks import read_document
from jobmtl.spans.frames import Style
from jobmtl.spans.quality import (
    NO_HOOK,
    Quality,
    hook_features,
    lead_features,
    link_features,
    title_features,
)

_HOOKS_TRIED, _LEADS_TRIED, _LEADS = 24, 40, 3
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
        limit = self._limit(max_chars)
        room = limit - min((len(title.text) for title in titles), default=0)
        hooks = [ranked for ranked in self.analysis.hooks if len(ranked.hook.text) <= room]
        taken: list[frozenset[str]] = []
        for start in range(0, len(hooks) if self.style.has_hooks else 0, _HOOKS_TRIED):
            framed = [
                (max(found, key=lambda composed: composed.quality), ranked.hook.words)
                for ranked in hooks[start : start + _HOOKS_TRIED]
                if (found := list(self._framed(ranked, titles, limit)))
            ]
            for composed, words in sorted(framed, key=lambda pair: -pair[0].quality):
                if all(len(words & w) <= _MAX_SHARED_WORDS * len(words | w) for w in taken):
                    taken.append(words)
                    yield composed

    def with_leads(self, ranked: RankedHook, limit: int) -> Iterator[tuple[RankedHook, str]]:
        """An article's hook after each of the best others that fit and say something else."""
        texts = (
            (
                lead,
                f"{lead.hook.text}{'！' if lead.hook.kind == 'statement' else '　'}{ranked.hook.text}",
            )
            for lead in self.analysis.hooks[:_LEADS_TRIED]
            if len(lead.hook.words & ranked.hook.words)
            < min(2, len(lead.hook.words), len(ranked.hook.words))
        )
        return islice((found for found in texts if len(found[1]) <= limit), _LEADS)

    def _framed(
        self, ranked: RankedHook, titles: Sequence[RankedTitle], limit: int
    ) -> Iterator[Composed]:
        quality = self.quality
        of_hook = quality.logits(hook_features(ranked))
        if self.analysis.is_article:
            yield Composed(ranked.hook.text, quality.chance(of_hook))
            for lead, text in self.with_leads(ranked, limit):
                yield Composed(
                    text, quality.chance(quality.logits(lead_features(lead, ranked), of_hook))
                )
        for title in titles:
            of_both = quality.logits(title_features(title), of_hook)
            for link in self.style.links_after(ranked.hook):
                unended = self.style.joined(ranked.hook, link) + title.text
                if text := next(self.style.ended(unended, limit), None):
                    logits = quality.logits(link_features(ranked, link, title), of_both)
                    yield Composed(text, quality.chance(logits))

    def _limit(self, max_chars: int | None) -> int:
        return min(max_chars or self.style.max_chars, self.style.max_chars)
