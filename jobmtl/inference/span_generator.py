"""The generator that proposes what `jobmtl.spans` finds: job titles, and hooks in frames."""

import re
from collections.abc import Iterator
from itertools import islice

from jobmtl.inference.candidates import CandidatePool, Proposal
from jobmtl.spans.analysis import Analysis, RankedTitle
from jobmtl.spans.composer import Composed, Composer
from jobmtl.spans.job_names import without_employment
from jobmtl.text.words import PAUSE, key_of

_PHRASES, _TITLES, _HEADLINES = 3, 2, 3
# The filter may refuse most of a posting's spans, for instance under a board's rules.
_TRIES_FOR_EACH, _TITLES_TRIED = 8, 5
_FIRST_LABEL, _LAST_LABEL = re.compile("^【[^【】]+】"), re.compile("(?<=.)【[^【】]+】$")
_DRAFTS = 3
# True of every job. It stands in for a title that is less likely than this.
_ANY_JOB, _MIN_TITLE_PROBABILITY = "スタッフ", 0.2


def from_spans(pool: CandidatePool) -> Iterator[Proposal]:
    if (composer := pool.composer) is None:
        return
    if pool.task == "headline":
        yield from _until_clean(pool, _best_headlines(pool, composer), _HEADLINES)
        if composer.analysis.is_article and (drafts := _drafts(pool)):
            yield from _until_clean(pool, composer.closest(drafts, _max_chars(pool)), _HEADLINES)
    elif composer.style.has_titles:
        for title in composer.analysis.titles[:_PHRASES]:
            yield _proposal(Composed(title.text, title.probability))


def from_more_spans(pool: CandidatePool) -> Iterator[Proposal]:
    """Three for each alternative that was asked for, since some will be too much alike."""
    if pool.composer is not None:
        wanted = 3 * (pool.request.options.candidates - 1)
        yield from _until_clean(pool, _best_headlines(pool, pool.composer), wanted)


def _best_headlines(pool: CandidatePool, composer: Composer) -> Iterator[Composed]:
    titles = _usable_titles(pool, composer) if composer.style.has_titles else []
    return composer.headlines(titles, _max_chars(pool))


def _until_clean(
    pool: CandidatePool, headlines: Iterator[Composed], wanted: int
) -> Iterator[Proposal]:
    """Until the filter has found no fault in `wanted` new ones."""
    enough, (before, after) = len(pool.clean) + wanted, _series_labels(pool)
    for composed in islice(headlines, _TRIES_FOR_EACH * wanted + len(pool.request.options.avoid)):
        if len(pool.clean) >= enough:
            return
        labelled = _proposal(composed._replace(text=before + composed.text + after))
        if not (before or after) or not pool.add(labelled).verdict.is_clean:
            yield _proposal(composed)


def _drafts(pool: CandidatePool) -> list[str]:
    """The network's best headlines, even if the filter refused them."""
    return [c.text for c in pool.candidates.values() if c.source == "network"][:_DRAFTS]


def _max_chars(pool: CandidatePool) -> int | None:
    return pool.request.options.max_chars["headline"]


def _series_labels(pool: CandidatePool) -> tuple[str, str]:
    """The 【…】 before and after, if the network's best headlines and a neighbour all have it."""
    nearest = ["".join(keys) for keys, _ in pool.neighbours[:_DRAFTS]]

    def agreed(pattern: re.Pattern[str]) -> str:
        labels = {match[0] if (match := pattern.search(text)) else "" for text in _drafts(pool)}
        label = labels.pop() if len(labels) == 1 else ""
        return label if any(key_of(label) in text.replace(PAUSE, "") for text in nearest) else ""

    return agreed(_FIRST_LABEL), agreed(_LAST_LABEL)


def _usable_titles(pool: CandidatePool, composer: Composer) -> list[RankedTitle]:
    """Each is proposed alone first, since the filter would refuse it in any frame too."""

    def is_usable(title: RankedTitle) -> bool:
        verdict = pool.add(_proposal(composer.plain(title, _max_chars(pool)))).verdict
        return not (verdict.faults or any(finding.reason for finding in verdict.findings))

    usable = list(islice(filter(is_usable, _titles(pool, composer.analysis)), _TITLES))
    any_job = composer.analysis.rank_title(_ANY_JOB)._replace(
        probability=_MIN_TITLE_PROBABILITY, preference=0
    )
    return usable or list(filter(is_usable, [any_job]))


def _titles(pool: CandidatePool, analysis: Analysis) -> Iterator[RankedTitle]:
    """The phrase, so that the outputs agree. Otherwise the posting's own best titles."""
    if pool.phrases:
        phrase = analysis.rank_title(pool.phrases[0].text)
        # On some boards a phrase is a job's class, which the posting's own words don't bear out.
        if pool.titles or phrase.probability > _MIN_TITLE_PROBABILITY:
            yield phrase._replace(probability=1) if pool.request.options.phrase else phrase
            return
    best = [
        title
        for title in analysis.titles[:_TITLES_TRIED]
        if title.probability > _MIN_TITLE_PROBABILITY
    ]
    yield from best
    # The filter may find that the interns are other people than those being hired.
    yield from (
        analysis.rank_title(text) for t in best if (text := without_employment(t.text)) != t.text
    )


def _proposal(composed: Composed) -> Proposal:
    return Proposal(composed.text, is_fluent=True, source="spans", quality=composed.quality)
