"""Which categories are taken for which, and whether the confidence can be believed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from jobmtl.schema import Posting, Prediction

_BINS = 10


class ConfidenceBin(BaseModel):
    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


class Reliability(BaseModel):
    error: float
    """The expected calibration error: the gap between confidence and accuracy, averaged by rows."""
    bins: list[ConfidenceBin]
    """Those that have rows."""


def calibration(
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
