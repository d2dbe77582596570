"""Where a model goes wrong: by category, by confidence, by subset of the rows, and row by row."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from statistics import fmean
from typing import get_args

import numpy as np
from pydantic import BaseModel

from jobmtl.data.marks import of_one_kind
from jobmtl.evaluation.audit.findings import Finding
from jobmtl.evaluation.audit.names import bare_company_name
from jobmtl.evaluation.metrics import overall, score_rows
from jobmtl.evaluation.row_scores import Counts, Mask, RowScores, Scores
from jobmtl.evaluation.training_set import TrainingSetStats, headline_hashes
from jobmtl.schema import TASKS, Flag, Posting, Prediction

_BINS = 10
_EXAMPLES_SHOWN = 10
LABELLERS = {"person_labelled": (), "model_labelled": TASKS}
"""The subsets by who gave the answers, each with the tasks for which it takes a model's."""


class ConfidenceBin(BaseModel):
    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


class Reliability(BaseModel):
    rows: int
    error: float
    """Expected calibration error: the bins' mean |confidence - accuracy|, weighted by rows."""
    bins: list[ConfidenceBin]
    """Empty bins are left out."""


class Subset(BaseModel):
    rows: int
    share: float
    scores: Scores
    counts: Counts
    baselines: dict[str, Scores]


@dataclass(frozen=True)
class Example:
    posting: Posting
    prediction: Prediction
    findings: list[Finding]
    faults: list[str]
    """The predicted headline's faults of form."""


def reliability(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> Reliability | None:
    binned = defaultdict(list)
    for posting, prediction in zip(postings, predictions, strict=True):
        if posting.categories and prediction.confidence is not None:
            index = min(int(prediction.confidence * _BINS), _BINS - 1)
            binned[index].append((prediction.confidence, prediction.category in posting.categories))
    bins = [
        ConfidenceBin(
            low=index / _BINS,
            high=(index + 1) / _BINS,
            rows=len(rows),
            confidence=fmean(confidence for confidence, _ in rows),
            accuracy=fmean(is_right for _, is_right in rows),
        )
        for index, rows in sorted(binned.items())
    ]
    if not bins:
        return None
    gaps = [abs(b.confidence - b.accuracy) for b in bins]
    sizes = [b.rows for b in bins]
    return Reliability(rows=sum(sizes), error=fmean(gaps, sizes), bins=bins)


def confusion(
    postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> dict[str, dict[str, int]]:
    """Row counts by true category, then by predicted category. Zero counts are left out."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for posting, prediction in zip(postings, predictions, strict=True):
        if (truth := posting.answer("category")) and prediction.category:
            counts[truth][prediction.category] += 1
    return {truth: dict(guesses.most_common()) for truth, guesses in sorted(counts.items())}


def novelty_masks(postings: Sequence[Posting], stats: TrainingSetStats) -> dict[str, Mask]:
    """Splits the rows by whether training saw their company and their headline."""
    masks: dict[str, Mask] = {}
    if stats.companies:
        present = np.array([bool(posting.company) for posting in postings])
        seen = np.array([bare_company_name(p.company or "") in stats.companies for p in postings])
        masks |= {"seen_company": present & seen, "unseen_company": present & ~seen}
    if len(stats.headlines):
        present = np.array([bool(posting.headline) for posting in postings])
        seen = np.isin(headline_hashes([p.headline or "" for p in postings]), stats.headlines)
        masks |= {"seen_headline": present & seen, "unseen_headline": present & ~seen}
    return masks


def flag_masks(predictions: Sequence[Prediction]) -> dict[str, Mask]:
    flagged = np.array([bool(prediction.flags) for prediction in predictions])
    if not flagged.any():
        return {}
    by_flag = {flag: np.array([flag in p.flags for p in predictions]) for flag in get_args(Flag)}
    return {"unflagged": ~flagged, "flagged": flagged} | by_flag


def score_subsets(
    masks: Mapping[str, Mask], model: RowScores, baselines: Mapping[str, RowScores]
) -> dict[str, Subset]:
    return {
        name: Subset(
            rows=int(mask.sum()),
            share=float(mask.mean()),
            scores=model.means(mask),
            counts=model.counts(mask),
            baselines={baseline: rows.means(mask) for baseline, rows in baselines.items()},
        )
        for name, mask in masks.items()
        if mask.any()
    }


def labeller_subsets(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    baselines: Mapping[str, Sequence[Prediction]],
) -> dict[str, Subset]:
    """The scores against people's answers, and against a model's. One row may have both."""
    subsets: dict[str, Subset] = {}
    for name, by_model in LABELLERS.items():
        references = of_one_kind(postings, by_model)
        model = score_rows(postings, predictions, references)
        others = {key: score_rows(postings, rows, references) for key, rows in baselines.items()}
        subsets |= score_subsets({name: np.any([*model.coverage.values()], axis=0)}, model, others)
    return subsets


def worst_examples(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    scores: RowScores,
    findings: Mapping[int, list[Finding]],
    faults: Mapping[int, list[str]],
) -> dict[str, list[Example]]:
    """The worst rows for each kind of error. `findings` and `faults` are keyed by row number."""
    columns = {name: values for name, values in scores.values.items() if "specificity" not in name}
    row_scores = (
        {name: values[row] for name, values in columns.items() if not np.isnan(values[row])}
        for row in range(len(postings))
    )
    overall_by_row = {row: overall(values) for row, values in enumerate(row_scores) if values}
    severity: dict[str, dict[int, float]] = {
        "lowest_scores": {row: -value for row, value in overall_by_row.items() if value < 1},
        "confident_mistakes": {
            row: guess.confidence or 0
            for row, (truth, guess) in enumerate(zip(postings, predictions, strict=True))
            if truth.categories and guess.category and guess.category not in truth.categories
        },
        "unsupported_claims": {row: len(claims) for row, claims in findings.items() if claims},
        "form_faults": {row: len(names) for row, names in faults.items() if names},
    }
    return {
        name: [
            Example(postings[row], predictions[row], findings.get(row, []), faults.get(row, []))
            for row in _worst(rows, postings)
        ]
        for name, rows in severity.items()
        if rows
    }


def _worst(severity: dict[int, float], postings: Sequence[Posting]) -> list[int]:
    """The most severe rows first. A reposted job appears only once."""
    distinct = {
        postings[row].headline or postings[row].body: row
        for row in sorted(severity, key=severity.__getitem__)
    }
    return nsmallest(_EXAMPLES_SHOWN, distinct.values(), key=lambda row: (-severity[row], row))
