"""Every figure about some predictions. It needs no model, only what the model said."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic import BaseModel, Field, SkipValidation

from jobmtl.data.duplicates import SketchCache
from jobmtl.evaluation.agreement import agreement
from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.findings import Claims, Finding, claim_rates
from jobmtl.evaluation.audit.form import form_faults, form_rates
from jobmtl.evaluation.bootstrap import Intervals, bootstrap
from jobmtl.evaluation.breakdowns import (
    Example,
    Reliability,
    Subset,
    confusion,
    flag_masks,
    labeller_subsets,
    novelty_masks,
    reliability,
    score_subsets,
    worst_examples,
)
from jobmtl.evaluation.clusters import Clusters, are_enough, clusters_of
from jobmtl.evaluation.exposure import Exposure
from jobmtl.evaluation.metrics import score_rows
from jobmtl.evaluation.rates import Rates, compared_rows
from jobmtl.evaluation.references import (
    model_labelled_tasks,
    model_labelled_warnings,
    references_of,
)
from jobmtl.evaluation.row_scores import Counts, RowScores, Scores
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.evaluation.verdicts import MIN_ROWS, Verdict, verdicts
from jobmtl.schema import TASKS, TEXT_TASKS, Posting, Prediction, Task, TextTask

_LABELS_NAMED = 10
_MAX_LABEL_CHARS = 60


class RivalAudit(BaseModel):
    """Another system's figures, shaped like the model's: `model` in each rate is that system."""

    agreement: Rates | None
    unsupported_claims: Claims | None
    form: dict[TextTask, Rates]


class Evaluation(BaseModel):
    """A measure is None or empty where the model or the rows lack what it needs."""

    model: str | None
    rows: int
    trained_rows: int
    validated_rows: int
    """The rows that chose and calibrated the model, apart from those that it trained on."""
    unknown_labels: dict[str, int]
    """The categories that the model doesn't know, each with its number of rows."""
    model_labelled: list[Task] = []
    """The outputs whose references are a model's answers. The others' are all people's."""
    warnings: list[str]
    verdicts: dict[Task, Verdict]
    scores: Scores
    counts: Counts
    """The rows that each score covers, the model's and the baselines' alike."""
    baselines: dict[str, Scores]
    intervals: Intervals
    calibration: Reliability | None
    confusion: dict[str, dict[str, int]]
    agreement: Rates | None
    unsupported_claims: Claims | None
    max_chars: int | None
    form: dict[TextTask, Rates]
    rivals: dict[str, RivalAudit] = {}
    """The systems given with `against`. Their scores are among the `baselines`."""
    subsets: dict[str, Subset]
    flags: dict[str, Subset]
    examples: SkipValidation[dict[str, list[Example]]] = Field(default={}, exclude=True, repr=False)
    """These hold postings, so they stay out of the JSON."""


def evaluate_predictions(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    baselines: Mapping[str, Sequence[Prediction]],
    stats: TrainingSetStats,
    *,
    model: str | None = None,
    rivals: Collection[str] = (),
    labels: Collection[str] = (),
    exposure: Exposure | None = None,
    sketches: SketchCache | None = None,
    max_chars: int | None = None,
) -> Evaluation:
    """`labels` are the categories that the model knows, if it is known which.

    `rivals` names the baselines to audit as the model is.
    """
    sketches = SketchCache() if sketches is None else sketches
    exposure = exposure or Exposure.of(sketches.of(postings), None)
    clusters = clusters_of(postings, sketches, stats.companies)
    references = references_of(postings)
    tasks = [task for task in TASKS if any(p.answer(task) is not None for p in predictions)]
    by_model = [task for task in model_labelled_tasks(postings) if task in tasks]
    scores = score_rows(postings, predictions, references)
    scored = {name: score_rows(postings, rows, references) for name, rows in baselines.items()}
    baseline_scores = {name: rows for name, rows in scored.items() if rows.means()}
    intervals = bootstrap(scores, baseline_scores, clusters)
    unknown = _unknown_labels(references, labels)
    subsets = score_subsets(
        exposure.masks() | novelty_masks(references, stats), scores, baseline_scores
    )
    if references != list(postings):
        subsets |= labeller_subsets(
            postings, predictions, {n: baselines[n] for n in baseline_scores}
        )

    auditors = stats.auditors(postings)
    claims, findings = _claims(references, predictions, auditors)
    form, faults = _form(references, predictions, auditors, max_chars)
    return Evaluation(
        model=model,
        rows=len(postings),
        trained_rows=int(exposure.trained.sum()),
        validated_rows=int(exposure.validated.sum()),
        unknown_labels=unknown,
        model_labelled=by_model,
        warnings=[
            *exposure.warnings(),
            *_warnings(references, predictions, unknown, clusters),
            *model_labelled_warnings(by_model),
        ],
        verdicts=_verdicts(tasks, by_model, scores, baseline_scores, clusters, exposure, intervals),
        scores=scores.means(),
        counts={
            m: n for rows in (*baseline_scores.values(), scores) for m, n in rows.counts().items()
        },
        baselines={name: rows.means() for name, rows in baseline_scores.items()},
        intervals=intervals,
        calibration=reliability(references, predictions),
        confusion=confusion(references, predictions),
        agreement=agreement(stats.judge, references, predictions),
        unsupported_claims=claims,
        max_chars=max_chars,
        form=form,
        rivals={
            name: RivalAudit(
                agreement=agreement(stats.judge, references, baselines[name]),
                unsupported_claims=_claims(references, baselines[name], auditors)[0],
                form=_form(references, baselines[name], auditors, max_chars)[0],
            )
            for name in rivals
        },
        subsets=subsets,
        flags=score_subsets(flag_masks(predictions), scores, baseline_scores),
        examples=worst_examples(references, predictions, scores, findings, faults),
    )


def _verdicts(
    tasks: Sequence[Task],
    by_model: Collection[Task],
    scores: RowScores,
    baselines: Mapping[str, RowScores],
    clusters: Clusters,
    exposure: Exposure,
    on_all_rows: Intervals,
) -> dict[Task, Verdict]:
    if not baselines:
        return {}
    if not (rows := exposure.fairest).any():
        return verdicts(tasks, None, model_labelled=by_model)
    intervals = on_all_rows if rows.all() else bootstrap(scores, baselines, clusters, rows)
    return verdicts(tasks, intervals, bool(exposure.validated[rows].any()), by_model)


def _unknown_labels(postings: Sequence[Posting], known: Collection[str]) -> dict[str, int]:
    counts = Counter(label for posting in postings for label in posting.categories)
    unknown = counts.keys() - known if known else set()
    return {label: rows for label, rows in counts.most_common() if label in unknown}


def _texts(
    task: TextTask, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> tuple[dict[int, str], dict[int, str]]:
    """The predicted texts and the reference texts, by row."""
    rows = compared_rows(task, postings, predictions)
    references = {row: text for row in rows if (text := postings[row].answer(task))}
    return {row: predictions[row].answer(task) or "" for row in rows}, references


def _claims(
    postings: Sequence[Posting], predictions: Sequence[Prediction], auditors: Sequence[Auditor]
) -> tuple[Claims | None, dict[int, list[Finding]]]:
    """The rates, and the findings in the predicted headlines by row."""
    findings, of_references = (
        {row: auditors[row].findings(text, postings[row].body) for row, text in texts.items()}
        for texts in _texts("headline", postings, predictions)
    )
    claims = claim_rates([*findings.values()], [*of_references.values()]) if findings else None
    return claims, findings


def _form(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    auditors: Sequence[Auditor],
    max_chars: int | None,
) -> tuple[dict[TextTask, Rates], dict[int, list[str]]]:
    """The rates, and the faults of the model's headlines by row."""
    rates, faults = {}, {}
    for task in TEXT_TASKS:
        limit = max_chars if task == "headline" else None
        faults[task], of_references = (
            {row: form_faults(text, auditors[row].analyzer, limit) for row, text in texts.items()}
            for texts in _texts(task, postings, predictions)
        )
        if predicted := [*faults[task].values()]:
            rates[task] = form_rates(
                predicted, [*of_references.values()], has_limit=limit is not None
            )
    return rates, faults["headline"]


def _warnings(
    postings: Sequence[Posting],
    predictions: Sequence[Prediction],
    unknown: Mapping[str, int],
    clusters: Clusters,
) -> Iterator[str]:
    rows = len(postings)
    if failed := sum(bool(prediction.error) for prediction in predictions):
        yield (
            f"The model failed on {failed:,} of these {rows:,} rows, which count as wrong. "
            "`jobmtl predict` gives each one's reason."
        )
    if unknown:
        affected = sum(any(label in unknown for label in p.categories) for p in postings)
        named = [f"{label[:_MAX_LABEL_CHARS]} ({count:,})" for label, count in unknown.items()]
        more = f" and {len(named) - _LABELS_NAMED:,} more" if named[_LABELS_NAMED:] else ""
        yield (
            f"The model doesn't know a category of {affected:,} of these {rows:,} rows, which "
            f"counts as a mistake: {', '.join(named[:_LABELS_NAMED])}{more}. "
            "Train on rows that have it, or rename it with data.labels."
        )
    if rows >= MIN_ROWS and not are_enough(clusters):
        yield (
            f"These {rows:,} rows come from too few companies or different postings to show how "
            "much the scores vary, so there are no intervals. Evaluate on more varied rows."
        )
