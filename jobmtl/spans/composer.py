"""Puts a posting's best hooks and titles into the frames that suit them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.guards.sentences import fold
from jobmtl.spans.analysis import Analysis, RankedHook, RankedTitle, Rankers
from jobmtl.spans.chunks import read_document
from jobmtl.spans.frames import Style, parts_of
from jobmtl.spans.linear import Features
from jobmtl.spans.overlap import bigrams, dice, share_found
from jobmtl.spans.quality import (
    NO_HOOK,
    Logits,
    Quality,
    hook_features,
    lead_features,
    link_features,
    pairing_features,
    sequel_features,
    title_features,
)

_HOOKS_SCORED, _HOOKS_FRAMED, _LEADS = 32, 8, 3
# A hook that shares more of its words than this with a better one is the same to an editor.
_MAX_SHARED_WORDS = 0.8
# In a headline of two parts, the most of the shorter part that the longer may repeat.
_MAX_REPEATED = 0.25
# The rated headlines all had an ending such as 募集. One with no room for it is worse.
_WITHOUT_ENDING = 0.7
# So is one whose title repeats this many characters of its hook: アプリ開発に携わるアプリ開発者.
_WITH_REPEAT, _REPEAT_CHARS = 0.5, 5
# Relative to a span's closeness to the network's drafts, which is from 0 to 1.
_RANKER_WEIGHT, _QUALITY_WEIGHT = 0.02, 0.4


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
    _known_logits: dict[tuple[object, str], Logits] = field(default_factory=dict, init=False)

    def plain(self, title: RankedTitle, max_chars: int | None) -> Composed:
        """The title alone, with the board's ending."""
        text = self.style.ended(title.text, self._limit(max_chars)) or title.text
        logits = self.quality.logits(title_features(title) | NO_HOOK)
        return Composed(text, self.quality.chance(logits, may_be_plain=not self.style.has_hooks))

    def ceiling(self, text: str) -> float:
        """A headline that is only a job title, whoever wrote it, has at most `plain`'s chance."""
        parts = parts_of(text)
        if parts is None or parts.has_hook or not self.style.has_hooks:
            return 1
        return self.plain(self.analysis.rank_title(parts.title), None).quality

    def headlines(self, titles: Sequence[RankedTitle], max_chars: int | None) -> Iterator[Composed]:
        """Best first, with one for each different hook. An article's need no `titles`."""
        if not self.style.has_hooks:
            return
        limit, taken = self._limit(max_chars), list[frozenset[str]]()
        room = limit - min((len(title.text) for title in titles), default=0)
        of_titles = [(title.text, self.quality.logits(title_features(title))) for title in titles]
        for page in self._pages(room):
            framed = [
                (max(found, key=attrgetter("quality")), ranked.hook.words)
                for ranked in page
                if (found := list(self._framed(ranked, of_titles, limit)))
            ]
            for composed, words in sorted(framed, key=lambda pair: -pair[0].quality):
                if all(len(words & w) <= _MAX_SHARED_WORDS * len(words | w) for w in taken):
                    taken.append(words)
                    yield composed

    def closest(self, drafts: Sequence[str], max_chars: int | None) -> Iterator[Composed]:
        """An article's headlines that say most nearly what the network's `drafts` do, best first.

        With thousands of rows the network knows what to say, but often joins the words falsely.
        """
        limit, wanted = self._limit(max_chars), [bigrams(fold(draft)) for draft in drafts]

        @cache
        def closeness(text: str) -> float:
            own = bigrams(text)
            return sum([dice(own, draft) for draft in wanted]) / len(wanted)

        hooks = [ranked for ranked in self.analysis.hooks if len(ranked.hook.text) <= limit]
        hooks.sort(key=lambda r: -closeness(r.hook.text) - _RANKER_WEIGHT * r.log_prob)
        best = []
        for ranked in hooks[:_HOOKS_FRAMED]:
            leads = sorted(
                _with_leads(ranked, hooks[:_HOOKS_SCORED], limit),
                key=lambda pair: -closeness(pair[1]),
            )
            found = self._articles(ranked, leads[:_LEADS])
            best.append(max((closeness(c.text) + _QUALITY_WEIGHT * c.quality, c) for c in found))
        return (composed for _, composed in sorted(best, reverse=True))

    def _pages(self, max_chars: int) -> Iterator[list[RankedHook]]:
        """The hooks that fit, a few at a time, since most callers need only the first few."""
        hooks = [ranked for ranked in self.analysis.hooks if len(ranked.hook.text) <= max_chars]
        for start in range(0, len(hooks), _HOOKS_SCORED):
            some = hooks[start : start + _HOOKS_SCORED]
            some.sort(key=lambda ranked: -self.quality.chance(self._logits(hook_features, ranked)))
            yield from (some[n : n + _HOOKS_FRAMED] for n in range(0, len(some), _HOOKS_FRAMED))

    def _framed(
        self, ranked: RankedHook, titles: Sequence[tuple[str, Logits]], limit: int
    ) -> Iterator[Composed]:
        if self.analysis.is_article:
            leads = _with_leads(ranked, self.analysis.hooks[:_HOOKS_SCORED], limit)
            return self._articles(ranked, islice(leads, _LEADS))
        return self._with_titles(ranked, titles, limit)

    def _with_titles(
        self, ranked: RankedHook, titles: Sequence[tuple[str, Logits]], limit: int
    ) -> Iterator[Composed]:
        """A hook before each title, with each link that fits."""
        hook, links = ranked.hook, self.style.links_after(ranked.hook)
        of_hook = self._logits(hook_features, ranked)
        openings = [
            (self.style.joined(hook, link), self.quality.logits(features, of_hook))
            for link, features in zip(links, link_features(ranked, links), strict=True)
        ]
        for title, of_title in titles:
            repeat = _WITH_REPEAT if _repeats(title, hook.text) else 1
            pairings = pairing_features(hook, links, title)
            for (opening, of_opening), features in zip(openings, pairings, strict=True):
                if ended := self.style.ended(unended := opening + title, limit):
                    logits = self.quality.logits(features, of_opening, of_title)
                    lacks_ending = ended == unended and self.style.endings[0] != ""
                    discount = repeat * (_WITHOUT_ENDING if lacks_ending else 1)
                    yield Composed(ended, discount * self.quality.chance(logits))

    def _articles(
        self, ranked: RankedHook, leads: Iterable[tuple[RankedHook, str]]
    ) -> Iterator[Composed]:
        """A hook alone, and after each lead."""
        of_hook = self._logits(hook_features, ranked)
        yield Composed(ranked.hook.text, self.quality.chance(of_hook))
        for lead, text in leads:
            of_lead = self._logits(lead_features, lead)
            logits = self.quality.logits(sequel_features(lead.hook, ranked.hook), of_hook, of_lead)
            yield Composed(text, self.quality.chance(logits))

    def _logits(self, features: Callable[[RankedHook], Features], ranked: RankedHook) -> Logits:
        """Worked out once, since the same few hooks are tried in many headlines."""
        if (key := (features, ranked.hook.text)) not in self._known_logits:
            self._known_logits[key] = self.quality.logits(features(ranked))
        return self._known_logits[key]

    def _limit(self, max_chars: int | None) -> int:
        return min(max_chars or self.style.max_chars, self.style.max_chars)


def _repeats(title: str, hook: str) -> bool:
    title, hook = title.lower(), hook.lower()
    return any(title[n : n + _REPEAT_CHARS] in hook for n in range(len(title) - _REPEAT_CHARS + 1))


def _with_leads(
    ranked: RankedHook, others: Sequence[RankedHook], max_chars: int
) -> Iterator[tuple[RankedHook, str]]:
    """An article's hook after each other one that fits and says something else."""
    hook = ranked.hook
    for lead in others:
        text = lead.hook.text + ("！" if lead.hook.kind == "statement" else "　") + hook.text
        if len(text) > max_chars:
            continue
        shorter, longer = sorted([lead.hook.text, hook.text], key=len)
        if share_found(bigrams(shorter), longer) <= _MAX_REPEATED:
            yield lead, text
