"""The joint choice: a category, a phrase and a headline that are each likely, and that agree.

A draft's merit is in units of ROUGE-L, so each constant here is the overlap that it is worth.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from jobmtl.inference.calibration import Calibration
from jobmtl.inference.evidence import Evidence, Floats, Pool
from jobmtl.inference.request import ResolvedOptions
from jobmtl.inference.review import Draft, are_alike, overlap
from jobmtl.schema import Flag, TextTask
from jobmtl.signals.ngrams import template_of
from jobmtl.text.hashing import content_of

_FITS_CATEGORY = 0.1
_FITS_FIXED_CATEGORY = 0.5
_NAME_ONE_JOB = 0.05
_BLEMISH = 0.03
_ODDITY = 0.1
# For each nat that a word has on average, since overlap can't see a headline that reads badly.
_FLUENCY = 0.1
# An output disagrees if it makes the category this much less likely than another.
_DISAGREES = 0.05
_UNSURE = 0.5
# What a category that the body rules out keeps, against a fixed phrase that speaks for it.
_DOUBT = 0.05


@dataclass(frozen=True)
class Choice:
    probabilities: Floats
    label: int | None
    drafts: dict[TextTask, Draft]
    title: list[str]
    """The phrase's keys, where a headline should have them."""
    flags: list[Flag]


def choose(
    evidence: Evidence, brief: ResolvedOptions, calibration: Calibration, joint: bool
) -> Choice:
    probabilities = calibration.probabilities(evidence.categories)
    if evidence.fixed_phrase is not None:
        probabilities = _following(probabilities, np.exp(evidence.fixed_phrase))
    label = brief.label
    if label is None and probabilities.size:
        label = int(probabilities.argmax())
    pools = evidence.pools
    merits = {task: _merits(task, pools[task], label, brief, calibration, joint) for task in pools}

    def worth(picks: Sequence[int]) -> float:
        contents = [pools[task].drafts[at].content for task, at in zip(pools, picks, strict=True)]
        together = _NAME_ONE_JOB * overlap(*contents) if joint and len(contents) == 2 else 0
        return together + sum(merits[task][at] for task, at in zip(pools, picks, strict=True))

    picks = dict(zip(pools, max(product(*map(_best_tier, pools.values())), key=worth), strict=True))
    title = brief.phrase_keys
    if "phrase" in picks and calibration.headlines_name_phrase:
        title = pools["phrase"].drafts[picks["phrase"]].keys
    if title and "headline" in picks:
        # Only now, or a phrase would be cut down to fit a headline that lacks part of it.
        picks["headline"] = _ranked(pools["headline"], merits["headline"], title)[0]
    drafts = {task: pools[task].drafts[at] for task, at in picks.items()}

    fits = [_fit(pools[task], label)[at] for task, at in picks.items()]
    lacks_title = "headline" in drafts and _lacks(drafts["headline"], title)
    reasons: dict[Flag, bool] = {
        "disagreement": min(fits, default=1) < _DISAGREES or lacks_title,
        "low_confidence": _is_unsure(probabilities, drafts, brief, calibration),
        "unfamiliar": evidence.familiarity < calibration.least_familiarity
        or evidence.length < calibration.least_length,
    }
    flags = [flag for flag, applies in reasons.items() if applies]
    flags += sorted({flag for draft in drafts.values() for flag in draft.flags})
    return Choice(probabilities, label, drafts, title, flags)


def alternatives(
    pool: Pool, choice: Choice, brief: ResolvedOptions, calibration: Calibration, joint: bool
) -> list[Draft]:
    """The chosen headline, then the best clean ones that differ from all before them."""
    merits = _merits("headline", pool, choice.label, brief, calibration, joint)
    shown, shared = [choice.drafts["headline"]], content_of(choice.title)
    for at in _ranked(pool, merits, choice.title):
        draft = pool.drafts[at]
        is_new = not any(are_alike(draft.content, other.content, shared) for other in shown)
        if draft.is_clean and is_new and not _lacks(draft, choice.title):
            shown.append(draft)
    return shown[: brief.candidates]


def _ranked(pool: Pool, merits: Sequence[float], title: list[str]) -> list[int]:
    named = content_of(title)

    def rank(at: int) -> tuple[float, ...]:
        draft = pool.drafts[at]
        *faults, is_stale = draft.tier
        is_scattered = template_of(draft.keys, title) is None
        return *faults, len(named - draft.content), is_stale, is_scattered, -merits[at]

    return sorted(range(len(merits)), key=rank)


def _lacks(headline: Draft, title: list[str]) -> bool:
    named = content_of(title)
    return bool(named) and 2 * len(named & headline.content) <= len(named)


def _following(probabilities: Floats, by_phrase: Floats) -> Floats:
    """The calibrated ones stand, unless the phrase is at odds with the likeliest."""
    if by_phrase[probabilities.argmax()] > _DISAGREES * by_phrase.max():
        return probabilities
    weights: Floats = (probabilities + _DOUBT) * by_phrase
    return weights / float(weights.sum())


def _merits(
    task: TextTask,
    pool: Pool,
    label: int | None,
    brief: ResolvedOptions,
    calibration: Calibration,
    joint: bool,
) -> list[float]:
    if joint:
        merits = calibration.merits(task, pool)
        merits += [_FLUENCY * d.likelihood - _BLEMISH * d.blemishes for d in pool.drafts]
        merits -= [_ODDITY * draft.oddity for draft in pool.drafts]
        merits += _fit(pool, label) * (
            _FITS_CATEGORY if brief.label is None else _FITS_FIXED_CATEGORY
        )
    else:
        # In the search's own order.
        merits = np.linspace(0, -0.01, len(pool.drafts), dtype=np.float32)
    return list(map(float, merits))


def _best_tier(pool: Pool) -> list[int]:
    best = min(draft.tier for draft in pool.drafts)
    return [at for at, draft in enumerate(pool.drafts) if draft.tier == best]


def _fit(pool: Pool, label: int | None) -> Floats:
    """For each draft, how likely it makes the label, against the label that it makes likeliest."""
    if label is None:
        return np.ones(len(pool.drafts), dtype=np.float32)
    fits: Floats = np.exp(pool.categories[:, label] - pool.categories.max(axis=1))
    return fits


def _is_unsure(
    probabilities: Floats,
    drafts: Mapping[TextTask, Draft],
    brief: ResolvedOptions,
    calibration: Calibration,
) -> bool:
    if brief.label is None and probabilities.size and probabilities.max() < _UNSURE:
        return True
    return any(
        draft.likelihood < calibration.least_likelihood.get(task, -np.inf)
        for task, draft in drafts.items()
    )
