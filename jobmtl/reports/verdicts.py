"""Verdicts and a run's warnings in words, the same on the console and on the page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from jobmtl.evaluation.exposure import VALIDATED
from jobmtl.evaluation.verdicts import MIN_ROWS, Verdict
from jobmtl.reports.names import SPLITS, as_rows, name_of, short_name_of
from jobmtl.schema import Task

if TYPE_CHECKING:
    from jobmtl.evaluation.evaluate import Evaluation

_RELATIONS = {"ahead": "ahead of", "not_distinguishable": "not distinguishable from"}


def verdict_lines(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.verdicts:
        yield f"{verdict_title(evaluation)}:"
    for task, verdict in evaluation.verdicts.items():
        yield f"  {name_of(task)}: {verdict_in_words(verdict)}"


def verdict_title(evaluation: Evaluation) -> str:
    is_optimistic = any(verdict.is_optimistic for verdict in evaluation.verdicts.values())
    left_out = ["trained"] if evaluation.trained_rows else []
    if evaluation.validated_rows and not is_optimistic:
        left_out.append("validated")
    title = "Verdict"
    if left_out:
        title += f", without the rows that the model {' or '.join(left_out)} on"
    return f"{title} (optimistic: includes rows that chose the model)" if is_optimistic else title


def verdict_in_words(verdict: Verdict) -> str:
    rows = as_rows(verdict.rows, "model-labelled" if verdict.is_model_labelled else "")
    if verdict.outcome == "too_few_rows":
        if verdict.rows < MIN_ROWS:
            count = rows if verdict.is_model_labelled else verdict.rows
            return f"too few rows to tell ({count}; it takes {MIN_ROWS})"
        return f"too few rows to tell ({rows}, but of too few companies or different postings)"
    relation = _RELATIONS.get(verdict.outcome, verdict.outcome)
    baseline = (verdict.baseline or "").replace("_", " ")
    return (
        f"{relation} {baseline}. {_metric(verdict)} {verdict.score:.3f} on {rows}, "
        f"lead {verdict.lead:+z.3f} (95%: {verdict.low:+z.3f} to {verdict.high:+z.3f})"
    )


def short_verdict(task: Task, verdict: Verdict | None) -> str:
    """A model of format 1 has no verdicts."""
    if verdict is None:
        return task
    if verdict.outcome == "too_few_rows":
        return f"{task}: too few rows to tell ({verdict.rows:,})"
    kinds = {"model-labelled": verdict.is_model_labelled, "validation": verdict.is_optimistic}
    rows = as_rows(verdict.rows, " ".join(kind for kind, applies in kinds.items() if applies))
    return f"{task}: {name_of(verdict.outcome).lower()}, {verdict.score:.3f} on {rows}"


def run_warnings(evaluations: Mapping[str, Evaluation]) -> list[str]:
    """Those that `evaluate` gives for each held-out split.

    Beside test rows, it goes without saying that the validation rows chose the model.
    """
    return [
        f"{SPLITS[split].capitalize()} rows: {warning}"
        for split, evaluation in evaluations.items()
        for warning in evaluation.warnings
        if not (split == "valid" and "test" in evaluations and warning.startswith(VALIDATED))
    ]


def _metric(verdict: Verdict) -> str:
    name = short_name_of(verdict.metric)
    return name[0].upper() + name[1:]
