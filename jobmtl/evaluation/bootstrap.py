"""95% intervals by the cluster bootstrap. All systems see the same resamples, so are paired.

Shapes: N rows, W resamples.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri, stdtrit

from jobmtl.evaluation.clusters import Clusters, are_enough, effective_count
from jobmtl.evaluation.row_scores import Floats, Mask, RowScores

RESAMPLES = 1000
# Bounds memory, whatever the number of rows.
_WEIGHTS_AT_ONCE = 4_000_000
_TAIL = 0.025


class Interval(BaseModel):
    value: float
    low: float
    high: float
    rows: int
    """Those that the metric covers."""
    clusters: int
    """The companies and groups of near-duplicates among those rows."""
    is_estimated: bool
    """False with too few clusters. `low` and `high` then span every possible value."""


class Intervals(BaseModel):
    """The innermost keys are metric names; the outer keys are baseline names."""

    model: dict[str, Interval]
    baselines: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Interval]]
    """The model's score minus each baseline's."""

    def best_baseline(self, metric: str) -> str | None:
        """The name of the best baseline on a metric that the model has too."""
        names = [name for name, gains in self.differences.items() if metric in gains]
        return max(names, key=lambda name: self.baselines[name][metric].value, default=None)


def bootstrap(
    model: RowScores,
    baselines: Mapping[str, RowScores],
    clusters_N: Clusters,
    chosen_N: Mask | None = None,
) -> Intervals:
    """Over the chosen rows, of which there must be one; by default over all."""
    chosen_N = np.ones(model.rows, dtype=bool) if chosen_N is None else chosen_N
    systems = [model, *baselines.values()]
    batches = [
        [rows.weighted_means(w) for rows in systems] for w in _resamples(clusters_N, chosen_N)
    ]
    model_scores, *others = (
        {
            metric: (value, np.concatenate([batch[system][metric] for batch in batches]))
            for metric, value in rows.means(chosen_N).items()
        }
        for system, rows in enumerate(systems)
    )
    covered = {m: clusters_N[c & chosen_N] for rows in systems for m, c in rows.coverage.items()}

    def of_score(metric: str, value: float, draws_W: Floats) -> Interval:
        return _interval(value, draws_W, covered[metric], _least(metric), 1)

    def of_lead(metric: str, value: float, draws_W: Floats) -> Interval:
        (ours, our_draws_W), span = model_scores[metric], 1 - _least(metric)
        return _interval(ours - value, our_draws_W - draws_W, covered[metric], -span, span)

    baseline_scores = dict(zip(baselines, others, strict=True))
    return Intervals(
        model={metric: of_score(metric, *score) for metric, score in model_scores.items()},
        baselines={
            name: {metric: of_score(metric, *score) for metric, score in scores.items()}
            for name, scores in baseline_scores.items()
        },
        differences={
            name: {m: of_lead(m, *score) for m, score in scores.items() if m in model_scores}
            for name, scores in baseline_scores.items()
        },
    )


def _resamples(clusters_N: Clusters, chosen_N: Mask) -> Iterator[Floats]:
    """Batches of resamples, each resample as the number of times that it draws each row."""
    distinct, cluster_of = np.unique(clusters_N[chosen_N], return_inverse=True)
    rng, size = np.random.default_rng(0), len(distinct)
    batch_size = max(_WEIGHTS_AT_ONCE // len(chosen_N), 1)
    for done in range(0, RESAMPLES, batch_size):
        count = min(batch_size, RESAMPLES - done)
        drawn = rng.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        weights_WN = np.zeros((count, len(chosen_N)))
        weights_WN[:, chosen_N] = times[:, cluster_of]
        yield weights_WN


def _least(metric: str) -> float:
    """Specificity is a difference of two scores, and counts in the overall score."""
    return -1 if metric in ("headline_specificity", "overall") else 0


def _interval(
    value: float, draws_W: Floats, clusters: Clusters, least: float, most: float
) -> Interval:
    """`clusters` has an entry for each row that the metric covers."""
    count, low, high = len(np.unique(clusters)), least, most
    if is_estimated := are_enough(clusters):
        low, middle, high = np.nanquantile(draws_W, [_TAIL, 0.5, 1 - _TAIL])
        if math.isclose(low, high, abs_tol=1e-9):
            # Every cluster scored alike. Clopper-Pearson bounds the share of those that wouldn't.
            unseen = 1 - _TAIL ** (1 / count)
            low, high = value - unseen * (value - least), value + unseen * (most - value)
        else:
            # Percentiles of few clusters are too narrow: use Bessel's correction and Student's t.
            size = effective_count(clusters)
            widening = math.sqrt(size / (size - 1)) * stdtrit(size - 1, _TAIL) / ndtri(_TAIL)
            low, high = (middle + widening * (end - middle) for end in (low, high))
    return Interval(
        value=value,
        low=min(max(low, least), value),
        high=max(min(high, most), value),
        rows=len(clusters),
        clusters=count,
        is_estimated=is_estimated,
    )
