"""Fits how the reranker scores a phrase or a headline, on the validation rows' candidates."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobmtl.evaluation.metrics import RougeTokenizer, language_of, rouge_l_f
from jobmtl.inference.features import PRIOR_CANDIDATE_WEIGHTS, Floats, NBestList
from jobmtl.inference.rerank import DOUBTED_TITLE_PENALTY, Calibration
from jobmtl.schema import Posting, TextTask
from jobmtl.signals.classifiers import log_softmax

_L2 = 3.0
# Each posting counts as this many observations in the regression on its candidates.
_POSTING_WEIGHT = 5
_QUALITY_WEIGHTS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.09, 0.07, 0.06, 0.05)
_TITLE_PREFERENCES = (0.5, 0.2, 0.05, 0.0)
# What either of these may cost in ROUGE-L. Any more, and the board's own style is being lost.
_MAX_ROUGE_LOSS = 0.01
_MAX_FLAGGED_SHARE, _ALWAYS_FLAGGED, _PRIOR_ROWS = 0.35, 0.2, 30


class Scored(NamedTuple):
    nbest: NBestList
    rouges: NDArray[np.float64]
    """Of each candidate against the row's answer: the mean of all words' and content words'."""


def with_rouges(task: TextTask, lists: Iterable[tuple[Posting, NBestList]]) -> list[Scored]:
    """For the rows that have an answer."""
    tokenizer, scored = cache(RougeTokenizer), []
    for posting, nbest in lists:
        if not (answer := posting.answer(task)):
            continue
        language = language_of(posting)
        splitters = [tokenizer(language, content_only).tokenize for content_only in (False, True)]
        references = [(split, split(answer)) for split in splitters]
        rouges = [
            fmean(rouge_l_f(reference, split(candidate.text)) for split, reference in references)
            for candidate in nbest.candidates
        ]
        scored.append(Scored(nbest, np.array(rouges)))
    return scored


def fit_candidate_weights(scored: Sequence[Scored]) -> dict[str, float]:
    """Ridge regression of each candidate's ROUGE-L on its features, centred within its posting."""
    prior = np.array(PRIOR_CANDIDATE_WEIGHTS)
    covariance, correlation = _L2 * np.eye(len(prior)), _L2 * prior
    for nbest, rouges in scored:
        # Unlikely candidates never win, so they get little weight. A span may, however unlikely.
        log_probs = np.array([candidate.log_prob_per_word for candidate in nbest.candidates])
        log_probs[[c.quality is not None for c in nbest.candidates]] = log_probs.max()
        weights = np.exp(log_softmax(log_probs))
        centred = nbest.features - weights @ nbest.features
        covariance += _POSTING_WEIGHT * centred.T * weights @ centred
        correlation += _POSTING_WEIGHT * centred.T * weights @ rouges
    fitted = np.linalg.solve(covariance, correlation).tolist()
    return dict(zip(PRIOR_CANDIDATE_WEIGHTS._fields, fitted, strict=True))


def fit_quality_fields(scored: Sequence[Scored], weights: dict[str, float]) -> dict[str, float]:
    """Fields of `Calibration`, for headlines that have a `quality`. `weights` estimate ROUGE-L."""
    weight, chosen = _strongest(_QUALITY_WEIGHTS, lambda w, n: w * n.log_qualities, scored, weights)
    qualities = [np.exp(s.nbest.log_qualities[n]) for s, n in zip(scored, chosen, strict=True)]
    return {"quality_weight": weight, "min_quality": _min_quality(qualities)}


def fit_title_fields(scored: Sequence[Scored], weights: dict[str, float]) -> dict[str, float]:
    """Likewise for phrases. A small board's decoder would write its commonest for any posting."""

    def penalties(least: float, nbest: NBestList) -> Floats:
        return np.asarray(-DOUBTED_TITLE_PENALTY * (nbest.title_preferences < least), np.float32)

    return {"min_title_preference": _strongest(_TITLE_PREFERENCES, penalties, scored, weights)[0]}


def _strongest(
    settings: Sequence[float],
    bonus: Callable[[float, NBestList], Floats],
    scored: Sequence[Scored],
    weights: dict[str, float],
) -> tuple[float, list[int]]:
    """The first setting that costs little ROUGE-L, or else the last, with each row's choice."""
    estimates = [nbest.features @ list(weights.values()) for nbest, _ in scored]
    # A handful of rows, perhaps all one company's, is weak evidence against a setting.
    trust = len(scored) / (len(scored) + _PRIOR_ROWS)
    for setting in settings:
        chosen, losses = [], []
        for (nbest, rouges), estimate in zip(scored, estimates, strict=True):
            chosen.append(int((estimate + bonus(setting, nbest)).argmax()))
            losses.append(rouges[estimate.argmax()] - rouges[chosen[-1]])
        if trust * np.mean(losses) <= _MAX_ROUGE_LOSS + np.std(losses) / len(losses) ** 0.5:
            break
    return setting, chosen


def _min_quality(qualities: Sequence[float]) -> float:
    """`needs_editing` on nearly every row would tell an editor nothing, so its limit may fall."""
    usual = Calibration().min_quality
    trust = len(qualities) / (len(qualities) + _PRIOR_ROWS)
    lowered = trust * np.quantile(qualities, _MAX_FLAGGED_SHARE) + (1 - trust) * usual
    return float(np.clip(lowered, _ALWAYS_FLAGGED, usual))
