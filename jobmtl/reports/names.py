"""Display names for the metrics and other keys of an evaluation."""

import re
from collections.abc import Collection

from jobmtl.schema import TEXT_TASKS, Task

_TEXT_METRICS = {
    "rouge_l": "ROUGE-L F",
    "rouge_l_precision": "precision",
    "rouge_l_recall": "recall",
    "content_rouge_l": "content words",
    "specificity": "specificity",
}
_CATEGORY_METRICS = {
    "accuracy": "Category accuracy",
    "macro_f1": "Category macro-F1",
    "labels_micro_f1": "Labels micro-F1",
    "labels_macro_f1": "Labels macro-F1",
}
METRICS = _CATEGORY_METRICS | {
    f"{task}_{metric}": f"{task.capitalize()} {name}"
    for task in TEXT_TASKS
    for metric, name in _TEXT_METRICS.items()
}
"""Each metric's display name, in display order."""
MAIN_METRICS = ("accuracy", "labels_micro_f1", "phrase_rouge_l", "headline_rouge_l")
GAIN_METRICS = ("overall", *MAIN_METRICS)
SPLITS = {"valid": "validation", "test": "test"}

_NAMES = METRICS | {
    "all": "All three",
    "category_phrase": "Category and phrase",
    "category_headline": "Category and headline",
    "phrase_headline": "Phrase and headline",
    "any": "Any of these",
    "number": "Number, with its unit",
    "name": "Proper name or brand",
    "term": "Latin-script skill or term",
    "employment": "Employment type",
    "condition": "Working condition",
    "negation": "Opposite of the body",
    "job": "Someone else’s job",
    "party": "True of another vacancy, company or place",
    "over_limit": "Over the limit",
    "sex_or_age": "Restricts applicants’ sex or age",
    "trained_on": "Trained on, or a near-duplicate",
    "validated_on": "Validated on, or a near-duplicate",
    "unseen": "Neither trained nor validated on",
    "seen_company": "Company seen in training",
    "unseen_company": "New company",
    "seen_headline": "Headline seen in training",
    "unseen_headline": "New headline",
    "person_labelled": "People’s",
    "model_labelled": "Model-labelled",
    "unflagged": "No flag",
    "flagged": "Any flag",
    "form_faults": "Faults of form",
}


def name_of(key: str) -> str:
    return _NAMES.get(key) or key.replace("_", " ").capitalize()


def short_name_of(metric: str) -> str:
    """The metric's display name without its task."""
    return re.sub("^(Category|Phrase|Headline) ", "", METRICS[metric])


def measures_any(metric: str, tasks: Collection[Task]) -> bool:
    """Whether the metric is of one of the tasks. The overall score is of them all."""
    task = "category" if metric in _CATEGORY_METRICS else metric.partition("_")[0]
    return bool(tasks) if metric == "overall" else task in tasks


def as_rows(count: int, kind: str = "") -> str:
    """Such as `1 row` and `1,200 test rows`."""
    return " ".join(filter(None, [f"{count:,}", kind, "row" if count == 1 else "rows"]))
