"""The rows that a person should read first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest

import numpy as np

from jobmtl.evaluation.claims.finding import Finding
from jobmtl.evaluation.metrics import overall
from jobmtl.evaluation.row_scores import RowScores
from jobmtl.schema import Posting, Prediction

_SHOWN = 10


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
