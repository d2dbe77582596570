"""What a run's report shows beside its evaluation: the training, and a search's trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from jobmtl.config import Config
from jobmtl.config.search import Range, Space, setting
from jobmtl.evaluation.bootstrap import Intervals
from jobmtl.evaluation.metrics import selection_metrics
from jobmtl.evaluation.row_scores import Counts, Scores
from jobmtl.evaluation.verdicts import why_unearned
from jobmtl.reports.names import MAIN_METRICS, SPLITS, name_of, short_name_of
from jobmtl.reports.plots import Axis, Plot, Point, Series
from jobmtl.reports.verdicts import run_warnings
from jobmtl.runs.finish import Finished
from jobmtl.runs.importance import MIN_TRIALS, importances, varied
from jobmtl.runs.trials import Trial
from jobmtl.schema import TASKS
from jobmtl.training.events import Trained
from jobmtl.training.schedule import loss_weight

_SCHEDULE_POINTS = 200
_STYLES = dict(zip(MAIN_METRICS, ("category", "tags", "phrase", "headline"), strict=True))


@dataclass(frozen=True)
class Search:
    trials: list[Trial]
    chosen: int
    space: Space
    config: Config
    """The first trial's settings."""
    calibrated: dict[int, Scores]
    """The finalists' validation scores after calibration, by trial. These chose the winner."""

    @property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """The settings in which the winner differs from the first trial, with both values."""
        (winner,) = (trial for trial in self.trials if trial.number == self.chosen)
        pairs = {key: (setting(self.config, key), new) for key, new in winner.settings.items()}
        return {key: (old, new) for key, (old, new) in pairs.items() if old != new}

    @property
    def overall_parts(self) -> list[tuple[str, list[str], float]]:
        """Each output that counts in the overall score, with its metrics and its share."""
        scores = self.calibrated[self.chosen]
        metrics = {task: names for task in TASKS if (names := selection_metrics(task, scores))}
        weights = {task: getattr(self.config.score, task) for task in metrics}
        weights = weights if any(weights.values()) else dict.fromkeys(metrics, 1)
        return [
            (task, list(map(short_name_of, metrics[task])), weight / sum(weights.values()))
            for task, weight in weights.items()
            if weight
        ]

    @property
    def can_rank_settings(self) -> bool:
        return len(self._scored) >= MIN_TRIALS

    @cached_property
    def importances(self) -> dict[str, float]:
        return importances(self.trials, self.space, self.config)

    @cached_property
    def keys(self) -> list[str]:
        """The settings that varied, those that mattered most first."""
        keys = varied(self.trials, self.space, self.config)
        return sorted(keys, key=lambda key: -self.importances.get(key, 0))

    @property
    def ranked(self) -> list[Trial]:
        """The winner first, then the other finalist, then the rest by their best epochs."""

        def rank(trial: Trial) -> tuple[bool, bool, float]:
            score = trial.best.overall if trial.is_scored else -math.inf
            return trial.number == self.chosen, trial.number in self.calibrated, score

        return sorted(self.trials, key=rank, reverse=True)

    @property
    def plots(self) -> list[Plot]:
        curves = [
            Series(self._role(t)[0], [(e.epoch, e.overall) for e in t.history], self._role(t)[1])
            for t in self._scored
        ]
        in_turn = sorted((trial.number, trial.best.overall) for trial in self._scored)
        best = list(accumulate(in_turn, lambda so_far, now: (now[0], max(so_far[1], now[1]))))
        dots = self._dots([(trial.number, trial.best.overall) for trial in self._scored])
        return [
            Plot.of("Overall score before calibration, by epoch", curves),
            Plot.of("Each trial’s best, by trial", [Series("Best so far", best, "other"), *dots]),
        ]

    def effect_of(self, key: str) -> Plot:
        points = [(t.value(key, self.config), t.best.overall) for t in self._scored]
        tried, values = [value for value, _ in points], self.space[key]
        if isinstance(values, Range) and all(isinstance(v, int | float) for v in tried):
            axis = Axis.around([values.low, values.high, *tried], values.log and min(tried) > 0)
        else:
            axis = Axis.among(
                list(dict.fromkeys([*values, *tried] if isinstance(values, list) else tried))
            )
        return Plot.of(key, self._dots(points), axis)

    @property
    def _scored(self) -> list[Trial]:
        """The scored trials in drawing order, so that the chosen one is on top."""
        scored = [trial for trial in self.trials if trial.is_scored]
        return sorted(scored, key=lambda t: (t.number == self.chosen, t.number == 1, not t.pruned))

    def _dots(self, points: Sequence[Point]) -> list[Series]:
        roles = map(self._role, self._scored)
        return [
            Series(name, [point], style, is_line=False)
            for (name, style), point in zip(roles, points, strict=True)
        ]

    def _role(self, trial: Trial) -> tuple[str, str]:
        if trial.number == self.chosen:
            return "Chosen", "category"
        if trial.number == 1:
            return "First", "phrase"
        return ("Pruned", "pruned") if trial.pruned else ("Others", "other")


@dataclass(frozen=True)
class RunSections:
    best_epoch: int
    plots: list[Plot]
    search: Search | None
    gain: Intervals | None
    held_out: str
    """`validation` or `test`."""
    selection_counts: Counts
    warnings: list[str]
    why_unearned: str | None


def run_sections(finished: Finished, search: Search | None) -> RunSections:
    trained = finished.trained
    return RunSections(
        best_epoch=trained.best.epoch,
        plots=_plots(trained),
        search=search,
        gain=finished.gain,
        held_out=SPLITS[finished.held_out],
        selection_counts=finished.selection_counts,
        warnings=run_warnings(finished.evaluations),
        why_unearned=why_unearned(finished.evaluation.verdicts, trained.config.score),
    )


def _plots(trained: Trained) -> list[Plot]:
    history, schedule, tasks = trained.history, trained.config.schedule, trained.best.losses
    scores = [
        Series(name_of(metric), [(e.epoch, e.scores[metric]) for e in history], style)
        for metric, style in _STYLES.items()
        if metric in trained.best.scores
    ]
    losses = [Series(name_of(t), [(e.epoch, e.losses[t]) for e in history], t) for t in tasks]
    progress = [len(history) * step / _SCHEDULE_POINTS for step in range(_SCHEDULE_POINTS + 1)]
    weights = [
        Series(name_of(task), [(p, loss_weight(schedule, task, p)) for p in progress], task)
        for task in tasks
    ]
    return [
        Plot.of("Validation scores, by epoch", scores),
        Plot.of("Training losses, by epoch", losses),
        Plot.of("Loss weights λ, by epoch", weights),
    ]
