"""Where a model goes wrong: by category, by confidence, by subset of the rows, and row by row."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from statistics import fmean
from typing import get_args

import numpy as np
from pydantic import BaseModel

from jobmtl.evaluation.audit.findings import Finding
from jobmtl.evaluation.audit.names import bare_company_name
from jobmtl.evaluation.metrics import overall
from jobmtl.evaluation.row_scores import Mask, RowScores, Scores
from jobmtl.evaluation.training_set import TrainingSetStats, headline_hashes
from jobmtl.schema import Flag, Posting, Prediction

_BINS = 10

_SHOWN = 10


class ConfidenceBin(BaseModel):
    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


class Reliability(BaseModel):
    error: float
    """The expected reliability error: the gap between confidence and accuracy, averaged by rows."""
    bins: list[ConfidenceBin]
    """Those that have rows."""


def reliability(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> Reliability | None:
    binned = defaultdict(list)
    for posting, prediction in zip(postings, predictions, strict=True):
        if posting.categories and prediction.confidence is not None:
            number = min(int(prediction.confidence * _BINS), _BINS - 1)
            binned[number].append(
                (prediction.confidence, prediction.category in posting.categories)
            )
    bins = [
        ConfidenceBin(
            low=number / _BINS,
            high=(number + 1) / _BINS,
            rows=len(rows),
            confidence=fmean(confidence for confidence, _ in rows),
            accuracy=fmean(is_right for _, is_right in rows),
        )
        for number, rows in sorted(binned.items())
    ]
    if not bins:
        return None
    gaps = [abs(each.confidence - each.accuracy) for each in bins]
    return Reliability(error=fmean(gaps, [each.rows for each in bins]), bins=bins)


def confusion(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> dict[str, dict[str, int]]:
    """Rows by true category, then by predicted one. Pairs that never occur are left out."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for posting, prediction in zip(postings, predictions, strict=True):
        if (truth := posting.answer("category")) and prediction.category:
            counts[truth][prediction.category] += 1
    return {truth: dict(guesses.most_common()) for truth, guesses in sorted(counts.items())}


class Subset(BaseModel):
    rows: int
    share: float
    """Of all rows."""
    scores: Scores
    baselines: dict[str, Scores]


def novelty_masks(
    postings: Sequence[Posting], background: TrainingSetStats, trained_on: Mask
) -> dict[str, Mask]:
    masks: dict[str, Mask] = {}
    if trained_on.any():
        masks |= {"trained_on": trained_on, "not_trained_on": ~trained_on}
    if background.companies:
        has = np.array([bool(posting.company) for posting in postings])
        seen = np.array(
            [bare_company_name(p.company or "") in background.companies for p in postings]
        )
        masks |= {"seen_company": has & seen, "unseen_company": has & ~seen}
    if len(background.headlines):
        has = np.array([bool(posting.headline) for posting in postings])
        seen = np.isin(headline_hashes([p.headline or "" for p in postings]), background.headlines)
        masks |= {"seen_headline": has & seen, "unseen_headline": has & ~seen}
    return masks


def flag_masks(predictions: Sequence[Prediction]) -> dict[str, Mask]:
    """Nothing unless a row is flagged."""
    flagged = np.array([bool(prediction.flags) for prediction in predictions])
    if not flagged.any():
        return {}
    each = {flag: np.array([flag in p.flags for p in predictions]) for flag in get_args(Flag)}
    return {"unflagged": ~flagged, "flagged": flagged} | each


def score_subsets(
    masks: Mapping[str, Mask], model: RowScores, baselines: Mapping[str, RowScores]
) -> dict[str, Subset]:
    """Those that have rows."""
    return {
        name: Subset(
            rows=int(mask.sum()),
            share=float(mask.mean()),
            scores=model.means(mask),
            baselines={baseline: rows.means(mask) for baseline, rows in baselines.items()},
        )
        for name, mask in masks.items()
        if mask.any()
    }


@dataclass(frozen=True)
class Example:
    posting: Posting
    prediction: Prediction
    findings: list[Finding]
    faults: list[str]
    """Of the headline's form."""


def worst_examples(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    scores: RowScores,
    findings: Mapping[int, list[Finding]],
    faults: Mapping[int, list[str]],
) -> dict[str, list[Example]]:
    """A few for each way of going wrong that occurs. `findings` and `faults` are by row."""
    columns = {name: values for name, values in scores.values.items() if "specificity" not in name}
    known = (
        {name: values[row] for name, values in columns.items() if not np.isnan(values[row])}
        for row in range(len(postings))
    )
    by_row = {row: overall(values) for row, values in enumerate(known) if values}
    badness: dict[str, dict[int, float]] = {
        "lowest_scores": {row: -value for row, value in by_row.items() if value < 1},
        "confident_mistakes": {
            row: guess.confidence or 0
            for row, (truth, guess) in enumerate(zip(postings, predictions, strict=True))
            if truth.categories and guess.category and guess.category not in truth.categories
        },
        "unsupported_claims": {row: len(found) for row, found in findings.items() if found},
        "form_faults": {row: len(found) for row, found in faults.items() if found},
    }
    return {
        name: [
            Example(postings[row], predictions[row], findings.get(row, []), faults.get(row, []))
            for row in _worst(rows, postings)
        ]
        for name, rows in badness.items()
        if rows
    }


def _worst(badness: dict[int, float], postings: Sequence[Posting]) -> list[int]:
    """A job that was posted again is shown once."""
    distinct = {
        postings[row].headline or postings[row].body: row
        for row in sorted(badness, key=badness.__getitem__)
    }
    return nsmallest(_SHOWN, distinct.values(), key=lambda row: (-badness[row], row))
