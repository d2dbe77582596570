"""The models that Nishino et al. compare: every subset of the tasks, and every schedule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from jobmtl.config import Config, with_settings
from jobmtl.data.splits import Splits
from jobmtl.model.examples import Ragged
from jobmtl.schema import TEXT_TASKS, Head, Prediction, Task
from jobmtl.training.events import Trained
from jobmtl.training.finish import Calibrator
from jobmtl.training.prepare import Prepared

# Table 7: no schedule, then these p_th of the phrase and the headline.
_SCHEDULES = (None, (0, 2), (2, 2), (1, 2))
_OUTPUTS = {"category", "phrase", "headline", "labels"}


@dataclass(frozen=True)
class Variant:
    name: str
    """Also that of its files."""
    tasks: tuple[Task, ...]
    settings: dict[str, Any]

    def of(self, prepared: Prepared) -> Prepared:
        """Every variant reads the same words, so that only what is learnt from them differs."""
        lexicon, examples = prepared.lexicon, prepared.examples
        outputs = {task: own for task, own in lexicon.outputs.items() if task in self.tasks}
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


def held_out_predictions(splits: Splits, prepared: Prepared, trained: Trained) -> list[Prediction]:
    """Only the outputs: passages would be most of what a run keeps."""
    if not prepared.lexicon.labels:
        unlabelled = ([replace(p, categories=()) for p in rows] for rows in vars(splits).values())
        splits = Splits(*unlabelled)
    predictor = Calibrator(splits, prepared).predictor(trained)
    predictions = predictor.stream(posting.body for posting in splits.test)
    return [Prediction(**prediction.model_dump(include=_OUTPUTS)) for prediction in predictions]


def _subset(tasks: tuple[Task, ...], config: Config) -> Variant:
    settings: dict[str, Any] = {}
    if len(tasks) == 1:
        # Made to wait for tasks that aren't there, it would be too easy to beat.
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
