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
    """The innermost keys are metric names; the outer keys are baseline names."""

    model: dict[str, Interval]
    baselines: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Interval]]
    """The model's score minus each baseline's."""


def bootstrap(model: RowScores, baselines: Mapping[str, RowScores]) -> Intervals:
    systems = [model, *baselines.values()]
    batches = [[rows.weighted_means(w) for rows in systems] for w in _resamples(model.rows)]
    model_scores, *others = (
        {
            metric: (value, np.concatenate([batch[system][metric] for batch in batches]))
            for metric, value in rows.means().items()
        }
        for system, rows in enumerate(systems)
    )
    baseline_scores = dict(zip(baselines, others, strict=True))
    return Intervals(
        model={metric: _interval(*score) for metric, score in model_scores.items()},
        baselines={
            name: {metric: _interval(*score) for metric, score in scores.items()}
            for name, scores in baseline_scores.items()
        },
        differences={
            name: {
                metric: _interval(model_scores[metric][0] - value, model_scores[metric][1] - draws)
                for metric, (value, draws) in scores.items()
                if metric in model_scores
            }
            for name, scores in baseline_scores.items()
        },
    )


def _resamples(rows: int) -> Iterator[Floats]:
    """Batches of resamples, each resample as the number of times that it draws each row."""
    rng = np.random.default_rng(0)
    batch_size = max(_WEIGHTS_AT_ONCE // rows, 1)
    for done in range(0, RESAMPLES, batch_size):
        count = min(batch_size, RESAMPLES - done)
        drawn = rng.integers(rows, size=(count, rows)) + rows * np.arange(count)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _interval(value: float, draws: Floats) -> Interval:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Interval(value=value, low=low, high=high)
