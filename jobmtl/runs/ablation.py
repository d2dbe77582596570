"""Tables 4 to 7 of Nishino et al.: every subset of the tasks, and every loss schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel

from jobmtl.config import Config, with_settings
from jobmtl.data.splits import Splits
from jobmtl.evaluation.audit.names import bare_company_name
from jobmtl.evaluation.baselines import first_sentence
from jobmtl.evaluation.bootstrap import Interval, bootstrap
from jobmtl.evaluation.clusters import Clusters, clusters_of
from jobmtl.evaluation.metrics import score_rows
from jobmtl.evaluation.references import model_labelled_tasks
from jobmtl.evaluation.row_scores import Counts, Mask, RowScores
from jobmtl.model.inputs import Ragged
from jobmtl.schema import TEXT_TASKS, Head, Prediction, Task
from jobmtl.training.calibrate import calibrated_predictor, fit_auxiliary
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared

# The rows of table 7: no schedule, then these p_th for the phrase and the headline.
_SCHEDULES = (None, (0, 2), (2, 2), (1, 2))
_OUTPUTS = {"category", "phrase", "headline", "labels"}

_NUMBERS: dict[Task, int] = {"headline": 4, "phrase": 5, "category": 6}
_TEXT_METRICS = ("rouge_l", "rouge_l_precision", "rouge_l_recall", "content_rouge_l")
_METRICS: dict[Task, list[str]] = {
    "category": ["accuracy", "labels_micro_f1", "macro_f1"],
    "phrase": [f"phrase_{metric}" for metric in _TEXT_METRICS],
    "headline": [f"headline_{metric}" for metric in _TEXT_METRICS],
}


@dataclass(frozen=True)
class Variant:
    name: str
    tasks: tuple[Task, ...]
    settings: dict[str, Any]

    def of(self, prepared: Prepared) -> Prepared:
        """Every variant reads the same words, so that only what is learnt from them differs."""
        lexicon, examples = prepared.lexicon, prepared.examples
        outputs = {task: value for task, value in lexicon.outputs.items() if task in self.tasks}
        labels = {} if "category" in self.tasks else {"labels": [], "multi_label": False}
        targets: dict[Head, Ragged] = {task: examples.targets[task] for task in self.tasks}
        return replace(
            prepared,
            config=with_settings(prepared.config, self.settings),
            lexicon=lexicon.model_copy(update={"outputs": outputs} | labels),
            examples=replace(examples, targets=targets),
        )


@dataclass(frozen=True)
class Ablation:
    subsets: list[Variant]
    """Tables 4 to 6."""
    schedules: dict[str, Variant]
    """Table 7, under each row's name. The first has no schedule."""

    @classmethod
    def of(cls, tasks: Sequence[Task], config: Config) -> "Ablation":
        sizes = range(1, len(tasks) + 1)
        subsets = [_subset(some, config) for n in sizes for some in combinations(tasks, n)]
        whole, schedules = subsets[-1], {}
        for starts in _SCHEDULES:
            row, variant = _schedule(starts, whole.tasks)
            is_as_given = with_settings(config, variant.settings) == config
            schedules[row] = whole if is_as_given else variant
        return cls(subsets, schedules)

    @property
    def variants(self) -> list[Variant]:
        return list({v.name: v for v in (*self.subsets, *self.schedules.values())}.values())


@dataclass(frozen=True)
class Cell:
    """One model to train: a variant on a fold, counted from 1."""

    fold: int
    variant: Variant

    @property
    def name(self) -> str:
        return f"{self.variant.name}.{self.fold}"

    @property
    def file(self) -> str:
        return f"predictions/{self.name}.json"


def held_out_predictions(
    corpus: Corpus, prepared: Prepared, trained: Trained, device: torch.device
) -> list[Prediction]:
    """With only their outputs, since the passages would be most of the run folder."""
    auxiliary = fit_auxiliary(corpus, prepared) if trained.config.decode.joint else None
    predictor = calibrated_predictor(corpus, prepared, trained, auxiliary, {}, device)
    predictions = predictor.predict_tokenized(corpus.test)
    return [Prediction(**prediction.model_dump(include=_OUTPUTS)) for prediction in predictions]


def _subset(tasks: tuple[Task, ...], config: Config) -> Variant:
    settings: dict[str, Any] = {}
    if len(tasks) == 1:
        # A lone task that waited for absent ones would be too easy to beat.
        settings["schedule.kind"] = "constant"
    if "category" not in tasks and config.tags.variant != "class_free":
        settings["tags.variant"] = None
    return Variant("+".join(tasks), tasks, settings)


def _schedule(starts: tuple[int, int] | None, tasks: tuple[Task, ...]) -> tuple[str, Variant]:
    if starts is None:
        return "No schedule", Variant("no-schedule", tasks, {"schedule.kind": "constant"})
    p_th = {task: at for task, at in zip(TEXT_TASKS, starts, strict=True) if task in tasks}
    settings = {f"schedule.{task}.p_th": at for task, at in p_th.items()}
    name = "-".join(f"{task}-at-{at}" for task, at in p_th.items())
    row = "p_th: " + ", ".join(f"{task} {at}" for task, at in p_th.items())
    return row, Variant(name, tasks, {"schedule.kind": "sigmoid"} | settings)


class Line(BaseModel):
    name: str
    scores: dict[str, float]
    gain: Interval | None
    """The gain over the table's first line, in its first metric."""
    folds_ahead: int
    """Unlike the interval, this reflects the variation between training runs."""


class Comparison(BaseModel):
    number: int
    """The table's number in the paper."""
    task: Task
    title: str
    metrics: list[str]
    counts: Counts
    """The rows that each metric covers."""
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
    """`predictions` has, for each variant that finished every fold, a list for each fold."""
    postings = [posting for fold in folds for posting in fold.test]
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    scored = {name: score_rows(postings, [*chain(*value)]) for name, value in predictions.items()}
    companies = {bare_company_name(posting.company) for posting in postings if posting.company}
    clusters = clusters_of(postings, folds[0].sketches, companies)
    leads = [Prediction(headline=first_sentence(posting.body)) for posting in postings]
    scored["first sentence"] = score_rows(postings, leads)
    by_model = model_labelled_tasks(postings)

    def compare(number: int, task: Task, title: str, names: dict[str, str]) -> list[Comparison]:
        if next(iter(names.values())) not in scored:
            return []
        systems = {line: scored[name] for line, name in names.items() if name in scored}
        covered = next(iter(systems.values())).counts()
        counts = {metric: covered[metric] for metric in _METRICS[task] if metric in covered}
        metrics = list(counts)
        title += " (model-labelled references)" if task in by_model else ""
        lines = _lines(systems, metrics, clusters, [fold_of == n for n in range(len(folds))])
        return [
            Comparison(
                number=number, task=task, title=title, metrics=metrics, counts=counts, lines=lines
            )
        ]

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
    systems: Mapping[str, RowScores], metrics: list[str], clusters: Clusters, folds: Sequence[Mask]
) -> list[Line]:
    first, main, lines = next(iter(systems.values())), metrics[0], list[Line]()
    for name, rows in systems.items():
        means = rows.means()
        lines.append(
            Line(
                name=name,
                scores={metric: means[metric] for metric in metrics},
                gain=bootstrap(rows, {"": first}, clusters).differences[""][main]
                if lines
                else None,
                folds_ahead=sum(
                    rows.means(fold).get(main, 0) > first.means(fold).get(main, 0) for fold in folds
                ),
            )
        )
    return lines
