"""Rows that are scored apart, because a mean over all of them can hide a weak part."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from pydantic import BaseModel

from jobmtl.evaluation.background import Background, headline_hashes
from jobmtl.evaluation.claims.companies import company_key
from jobmtl.evaluation.row_scores import Mask, RowScores, Scores
from jobmtl.schema import Flag, Posting, Prediction


class Subset(BaseModel):
    rows: int
    share: float
    """Of all rows."""
    scores: Scores
    baselines: dict[str, Scores]


def novelty_masks(
    postings: Sequence[Posting], background: Background, trained_on: Mask
) -> dict[str, Mask]:
    masks: dict[str, Mask] = {}
    if trained_on.any():
        masks |= {"trained_on": trained_on, "not_trained_on": ~trained_on}
    if background.companies:
        has = np.array([bool(posting.company) for posting in postings])
        seen = np.array([company_key(p.company or "") in background.companies for p in postings])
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
