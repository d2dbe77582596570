"""Every figure about some predictions. It needs no model, only what the model said."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field, SkipValidation

from jobmtl.evaluation.agreement import agreement
from jobmtl.evaluation.audit.findings import Claims, claim_rates
from jobmtl.evaluation.audit.form import form_faults, form_rates
from jobmtl.evaluation.audit.morphology import Analyzer
from jobmtl.evaluation.bootstrap import Intervals, bootstrap
from jobmtl.evaluation.breakdowns import (
    Example,
    Reliability,
    Subset,
    confusion,
    flag_masks,
    novelty_masks,
    reliability,
    score_subsets,
    worst_examples,
)
from jobmtl.evaluation.metrics import score_rows
from jobmtl.evaluation.rates import Rates, compared_rows
from jobmtl.evaluation.row_scores import Scores
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.schema import TEXT_TASKS, Posting, Prediction, TextTask


class Evaluation(BaseModel):
    """A measure is None or empty where the model or the rows lack what it needs."""

    model: str | None
    rows: int
    trained_rows: int
    warnings: list[str]
    scores: Scores
    baselines: dict[str, Scores]
    intervals: Intervals
    calibration: Reliability | None
    confusion: dict[str, dict[str, int]]
    agreement: Rates | None
    unsupported_claims: Claims | None
    max_chars: int | None
    form: dict[TextTask, Rates]
    subsets: dict[str, Subset]
    flags: dict[str, Subset]
    examples: SkipValidation[dict[str, list[Example]]] = Field(exclude=True, repr=False)
    """These hold postings, so they stay out of the JSON."""

    def best_baseline(self, metric: str) -> str | None:
        """The name of the best baseline on a metric that the model has too."""
        names = [name for name, gains in self.intervals.differences.items() if metric in gains]
        return max(names, key=lambda name: self.baselines[name][metric], default=None)


def evaluate_predictions(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    baselines: Mapping[str, Sequence[Prediction]],
    stats: TrainingSetStats,
    *,
    model: str | None = None,
    trained_on: Collection[Posting] = (),
    max_chars: int | None = None,
) -> Evaluation:
    """`trained_on` holds those of `postings` that the model has trained on."""
    trained = set(trained_on)
    is_trained = np.array([posting in trained for posting in postings])
    warnings = _warnings(predictions, int(is_trained.sum()))
    scores = score_rows(postings, predictions)
    scored = {name: score_rows(postings, rows) for name, rows in baselines.items()}
    baseline_scores = {name: rows for name, rows in scored.items() if rows.means()}

    auditor = stats.auditor(postings)
    headlines, references = _texts("headline", postings, predictions)
    findings, reference_findings = (
        {row: auditor.findings(text, postings[row].body) for row, text in texts.items()}
        for texts in (headlines, references)
    )
    claims = claim_rates([*findings.values()], [*reference_findings.values()]) if findings else None
    form, faults = _form(postings, predictions, auditor.analyzer, max_chars)
    return Evaluation(
        model=model,
        rows=len(postings),
        trained_rows=int(is_trained.sum()),
        warnings=warnings,
        scores=scores.means(),
        baselines={name: rows.means() for name, rows in baseline_scores.items()},
        intervals=bootstrap(scores, baseline_scores),
        calibration=reliability(postings, predictions),
        confusion=confusion(postings, predictions),
        agreement=agreement(stats.judge, postings, predictions),
        unsupported_claims=claims,
        max_chars=max_chars,
        form=form,
        subsets=score_subsets(novelty_masks(postings, stats, is_trained), scores, baseline_scores),
        flags=score_subsets(flag_masks(predictions), scores, baseline_scores),
        examples=worst_examples(postings, predictions, scores, findings, faults),
    )


def _texts(
    task: TextTask, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> tuple[dict[int, str], dict[int, str]]:
    """The predicted texts and the reference texts, by row."""
    rows = compared_rows(task, postings, predictions)
    references = {row: text for row in rows if (text := postings[row].answer(task))}
    return {row: predictions[row].answer(task) or "" for row in rows}, references


def _form(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    analyzer: Analyzer,
    max_chars: int | None,
) -> tuple[dict[TextTask, Rates], dict[int, list[str]]]:
    """The rates, and the faults of the model's headlines by row."""
    rates, faults = {}, {}
    for task in TEXT_TASKS:
        limit = max_chars if task == "headline" else None
        faults[task], of_references = (
            {row: form_faults(text, analyzer, limit) for row, text in texts.items()}
            for texts in _texts(task, postings, predictions)
        )
        if predicted := [*faults[task].values()]:
            rates[task] = form_rates(
                predicted, [*of_references.values()], has_limit=limit is not None
            )
    return rates, faults["headline"]


def _warnings(predictions: Sequence[Prediction], trained: int) -> list[str]:
    rows, failed = len(predictions), sum(bool(prediction.error) for prediction in predictions)
    warnings = []
    if trained:
        warnings.append(
            f"The model trained on {trained:,} of these {rows:,} rows, or on near-duplicates, so "
            "the scores are too high. Evaluate on rows that it hasn't seen."
        )
    if failed:
        warnings.append(
            f"The model failed on {failed:,} of these {rows:,} rows, which count as wrong. "
            "`jobmtl predict` gives each one's reason."
        )
    return warnings
