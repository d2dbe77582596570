"""95% bootstrap intervals. All systems see the same resamples, so their differences are paired."""

from collections.abc import Iterator, Mapping

import numpy as np
from pydantic import BaseModel

from jobmtl.evaluation.row_scores import Floats, RowScores

RESAMPLES = 1000
# Bounds memory, whatever the number of rows.
_WEIGHTS_AT_ONCE = 4_000_000


class Interval(BaseModel):
    value: float
    low: float
    high: float


class Intervals(BaseModel):
    """Each by metric."""

    model: dict[str, Interval]
    baselines: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Interval]]
    """The model's score less each baseline's."""


def bootstrap(model: RowScores, baselines: Mapping[str, RowScores]) -> Intervals:
    systems = [model, *baselines.values()]
    parts = [[rows.weighted_means(w) for rows in systems] for w in _resamples(model.rows)]
    ours, *others = (
        {
            metric: (value, np.concatenate([part[system][metric] for part in parts]))
            for metric, value in rows.means().items()
        }
        for system, rows in enumerate(systems)
    )
    theirs = dict(zip(baselines, others, strict=True))
    return Intervals(
        model={metric: _interval(*drawn) for metric, drawn in ours.items()},
        baselines={
            name: {metric: _interval(*drawn) for metric, drawn in scores.items()}
            for name, scores in theirs.items()
        },
        differences={
            name: {
                metric: _interval(ours[metric][0] - value, ours[metric][1] - draws)
                for metric, (value, draws) in scores.items()
                if metric in ours
            }
            for name, scores in theirs.items()
        },
    )


def _resamples(rows: int) -> Iterator[Floats]:
    """How often each resample draws each row."""
    random = np.random.default_rng(0)
    at_once = max(_WEIGHTS_AT_ONCE // rows, 1)
    for done in range(0, RESAMPLES, at_once):
        count = min(at_once, RESAMPLES - done)
        drawn = random.integers(rows, size=(count, rows)) + rows * np.arange(count)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _interval(value: float, draws: Floats) -> Interval:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Interval(value=value, low=low, high=high)
