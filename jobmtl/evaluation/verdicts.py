"""Whether each output is ahead of its best baseline, and whether the model is worth promoting."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from jobmtl.config.tree import ScoreConfig
from jobmtl.schema import Task

# Reading a manifest, which holds verdicts, needs none of the code that scores.
if TYPE_CHECKING:
    from jobmtl.evaluation.bootstrap import Intervals

MIN_ROWS = 30
"""Fewer rows than this say nothing about which of two systems is better."""
BEST_CONSTANT = "best_constant"

Outcome = Literal["ahead", "not_distinguishable", "behind", "too_few_rows"]

# An output is judged by the first of these that it has.
_METRICS: dict[Task, tuple[str, ...]] = {
    "category": ("labels_micro_f1", "accuracy"),
    "phrase": ("phrase_rouge_l",),
    "headline": ("headline_rouge_l",),
}


class Verdict(BaseModel):
    """One output against its best baseline, on rows that the model didn't train on."""

    outcome: Outcome
    metric: str
    rows: int = 0
    clusters: int = 0
    score: float | None = None
    baseline: str | None = None
    lead: float | None = None
    """The model's score minus the baseline's. `low` and `high` are its 95% interval."""
    low: float | None = None
    high: float | None = None
    beats_constant: bool = False
    """Whether it is ahead of the best constant output, at least."""
    is_optimistic: bool = False
    """Whether some of the rows chose and calibrated the model."""
    is_model_labelled: bool = False
    """Whether the references are a model's answers, so that it measures agreement with those."""


def verdicts(
    tasks: Iterable[Task],
    intervals: Intervals | None,
    is_optimistic: bool = False,
    model_labelled: Collection[Task] = (),
) -> dict[Task, Verdict]:
    """`intervals` is None if there are no rows. An output with no baseline gets no verdict."""
    found = {}
    for task in tasks:
        metrics = [name for name in _METRICS[task] if intervals and name in intervals.model]
        if intervals is None or not metrics:
            found[task] = Verdict(outcome="too_few_rows", metric=_METRICS[task][-1])
        elif baseline := intervals.best_baseline(metrics[0]):
            found[task] = _verdict(intervals, metrics[0], baseline, is_optimistic)
    for task, verdict in found.items():
        verdict.is_model_labelled = task in model_labelled
    return found


def _verdict(intervals: Intervals, metric: str, baseline: str, is_optimistic: bool) -> Verdict:
    lead = intervals.differences[baseline][metric]
    over_constant = intervals.differences.get(BEST_CONSTANT, {}).get(metric, lead)
    outcome: Outcome = "not_distinguishable"
    if lead.rows < MIN_ROWS or not lead.is_estimated:
        outcome = "too_few_rows"
    elif lead.low > 0:
        outcome = "ahead"
    elif lead.high < 0:
        outcome = "behind"
    return Verdict(
        outcome=outcome,
        metric=metric,
        rows=lead.rows,
        clusters=lead.clusters,
        score=intervals.model[metric].value,
        baseline=baseline,
        lead=lead.value,
        low=lead.low,
        high=lead.high,
        beats_constant=outcome != "too_few_rows" and over_constant.low > 0,
        is_optimistic=is_optimistic,
    )


def why_unfit(verdicts: Mapping[Task, Verdict], weights: ScoreConfig) -> str | None:
    """Why the model must not become current unless a person says so, if it must not.

    An output with no weight in the overall score doesn't count.
    """
    counted = _counted(verdicts, weights)
    faults: dict[str, Callable[[Verdict], bool]] = {
        "too few held-out rows measure its {}": lambda v: v.outcome == "too_few_rows",
        "it scores 0 on its {}": lambda v: v.score == 0,
        "it is behind a baseline on its {}": lambda v: v.outcome == "behind",
    }
    for reason, applies in faults.items():
        if tasks := [task for task, verdict in counted.items() if applies(verdict)]:
            return reason.format(" and ".join(", ".join(tasks).rsplit(", ", 1)))
    if not any(verdict.beats_constant for verdict in counted.values()):
        return "no output is shown to be better than a constant answer"
    return None


def why_unearned(verdicts: Mapping[Task, Verdict], weights: ScoreConfig) -> str | None:
    """Why promoting the model isn't advised, if it isn't: it must be fit, and ahead somewhere."""
    is_ahead = any(verdict.outcome == "ahead" for verdict in _counted(verdicts, weights).values())
    return why_unfit(verdicts, weights) or (
        None if is_ahead else "no output is shown to be ahead of its baselines"
    )


def _counted(verdicts: Mapping[Task, Verdict], weights: ScoreConfig) -> dict[Task, Verdict]:
    return {task: verdict for task, verdict in verdicts.items() if getattr(weights, task)}
