"""Which settings of a search are shown to have affected the score, by stepwise regression.

Optuna's importances always add up to 100%, even if no setting did anything. Shapes: T trials.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import fdtrc
from scipy.stats import rankdata

from jobmtl.config import Config
from jobmtl.config.search import Range, Space
from jobmtl.evaluation.row_scores import Floats
from jobmtl.runs.trials import Trial

MIN_TRIALS = 8
# The chance of crediting a setting that did nothing, if the trials were independent. They aren't:
# TPE narrows every setting as scores rise. So this is stricter than the usual 0.05.
_SIGNIFICANCE = 0.01
_MIN_SHARE = 0.05


def varied(trials: Sequence[Trial], space: Space, config: Config) -> dict[str, list[Any]]:
    """Each scored trial's value, for the settings that took more than one."""
    values = {key: [t.value(key, config) for t in trials if t.is_scored] for key in space}
    return {key: tried for key, tried in values.items() if len(set(tried)) > 1}


def importances(trials: Sequence[Trial], space: Space, config: Config) -> dict[str, float]:
    """The share of the variance in the trials' ranks that each significant setting explains."""
    ranks_T = rankdata([trial.best.overall for trial in trials if trial.is_scored])
    if len(ranks_T) < MIN_TRIALS:
        return {}
    columns = {
        key: _regressors(tried, isinstance(space[key], Range))
        for key, tried in varied(trials, space, config).items()
    }
    design, found = np.ones((len(ranks_T), 1)), {}
    total, _ = _fit(design, ranks_T)
    while columns:
        # Bonferroni's correction, since the best of many settings is taken.
        tests = {key: _f_test(design, own, ranks_T) for key, own in columns.items()}
        key, (p_value, explained) = min(tests.items(), key=lambda test: test[1])
        if p_value * len(columns) > _SIGNIFICANCE or explained < _MIN_SHARE * total:
            break
        found[key], design = explained / total, np.hstack([design, columns.pop(key)])
    return found


def _regressors(tried: Sequence[Any], is_range: bool) -> Floats:
    """For a range, a parabola in the value's rank, so that a peak counts. Else one-hot."""
    if is_range and None not in tried:
        position_T = rankdata(tried) / len(tried)
        return np.column_stack([position_T, position_T**2])
    return np.array(
        [[value == choice for choice in dict.fromkeys(tried)] for value in tried], float
    )


def _f_test(design: Floats, added: Floats, ranks_T: Floats) -> tuple[float, float]:
    """The p-value of the added columns, and the sum of squares that they explain."""
    (before, old), (after, new) = (_fit(d, ranks_T) for d in (design, np.hstack([design, added])))
    explained, freedom = before - after, len(ranks_T) - new
    if new == old or freedom < 1 or explained < 1e-9:
        return 1.0, 0.0
    ratio = explained / (new - old) / (max(after, 1e-12) / freedom)
    return float(fdtrc(new - old, freedom, ratio)), explained


def _fit(design: Floats, ranks_T: Floats) -> tuple[float, int]:
    """The residual sum of squares, and the number of parameters."""
    weights, _, rank, _ = np.linalg.lstsq(design, ranks_T, rcond=None)
    return float(((design @ weights - ranks_T) ** 2).sum()), int(rank)
