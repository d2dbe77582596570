"""The paper's tables 4 to 7, from every variant's predictions for its held-out rows."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from pydantic import BaseModel

from jobmtl.data.splits import Splits
from jobmtl.evaluation.baselines import first_sentence
from jobmtl.evaluation.intervals import Interval, bootstrap
from jobmtl.evaluation.metrics import score_rows
from jobmtl.evaluation.row_scores import Mask, RowScores
from jobmtl.schema import Prediction, Task
from jobmtl.training.ablation import Ablation

_NUMBERS: dict[Task, int] = {"headline": 4, "phrase": 5, "category": 6}
_TEXT_METRICS = ("rouge_l", "rouge_l_precision", "rouge_l_recall", "content_rouge_l")
_METRICS: dict[Task, list[str]] = {
    "category": ["accuracy", "labels_micro_f1", "macro_f1"],
    "phrase": [f"phrase_{metric}" for metric in _TEXT_METRICS],
    "headline": [f"headline_{metric}" for metric in _TEXT_METRICS],
}


class Line(BaseModel):
    name: str
    scores: dict[str, float]
    gain: Interval | None
    """In the table's first metric, over its first line."""
    folds_ahead: int
    """The interval takes each model as it is. This shows whether another training would agree."""


class Comparison(BaseModel):
    number: int
    """Of the paper's table."""
    task: Task
    title: str
    metrics: list[str]
    lines: list[Line]


class Tables(BaseModel):
    rows: int
    folds: int
    comparisons: list[Comparison]


def tables(
    ablation: Ablation,
    folds: Sequence[Splits],
    predictions: Mapping[str, Sequence[Sequence[Prediction]]],
) -> Tables:
    """`predictions` has each fold's, under the name of each variant that has them all."""
    postings = [posting for fold in folds for posting in fold.test]
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    scored = {name: score_rows(postings, [*chain(*own)]) for name, own in predictions.items()}
    leads = [Prediction(headline=first_sentence(posting.body)) for posting in postings]
    scored["first sentence"] = score_rows(postings, leads)

    def compare(number: int, task: Task, title: str, names: dict[str, str]) -> list[Comparison]:
        if next(iter(names.values())) not in scored:
            return []
        systems = {line: scored[name] for line, name in names.items() if name in scored}
        metrics = [m for m in _METRICS[task] if m in next(iter(systems.values())).means()]
        lines = _lines(systems, metrics, [fold_of == fold for fold in range(len(folds))])
        return [Comparison(number=number, task=task, title=title, metrics=metrics, lines=lines)]

    tasks, found = [task for task in _NUMBERS if task in ablation.subsets[-1].tasks], []
    for task in tasks:
        names = {
            " ".join(f"+ {other}" for other in v.tasks if other != task) or "Alone": v.name
            for v in ablation.subsets
            if task in v.tasks
        }
        names |= {"First sentence": "first sentence"} if task == "headline" else {}
        found += compare(_NUMBERS[task], task, f"{task.capitalize()} with other tasks", names)
    for task in tasks:
        names = {line: variant.name for line, variant in ablation.schedules.items()}
        found += compare(7, task, f"{task.capitalize()} under each schedule", names)
    return Tables(rows=len(postings), folds=len(folds), comparisons=found)


def _lines(
    systems: Mapping[str, RowScores], metrics: list[str], folds: Sequence[Mask]
) -> list[Line]:
    first, main, lines = next(iter(systems.values())), metrics[0], list[Line]()
    for name, rows in systems.items():
        means = rows.means()
        lines.append(
            Line(
                name=name,
                scores={metric: means[metric] for metric in metrics},
                gain=bootstrap(rows, {"": first}).differences[""][main] if lines else None,
                folds_ahead=sum(
                    rows.means(fold).get(main, 0) > first.means(fold).get(main, 0) for fold in folds
                ),
            )
        )
    return lines
