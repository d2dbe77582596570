"""What a run's report shows beside its evaluation: the training, and a search's trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from jobmtl.config import Config
from jobmtl.config.search import Range, Space
from jobmtl.evaluation.bootstrap import Intervals
from jobmtl.reports.names import MAIN_METRICS, name_of
from jobmtl.reports.plots import Axis, Plot, Point, Series
from jobmtl.runs.finish import Finished
from jobmtl.runs.trials import Trial, importances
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

    @cached_property
    def importances(self) -> dict[str, float]:
        return importances(self.trials, self.space, self.config)

    @property
    def keys(self) -> list[str]:
        """The settings that were searched, those that mattered most first."""
        return sorted(self.space, key=lambda key: -self.importances.get(key, 0))

    @property
    def ranked(self) -> list[Trial]:
        return sorted(self.trials, key=lambda trial: -trial.best.overall if trial.is_scored else 1)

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
            Plot.of("Overall validation score, by epoch", curves),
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


def run_sections(finished: Finished, search: Search | None) -> RunSections:
    trained = finished.trained
    return RunSections(
        trained.best.epoch, _plots(trained), search, finished.gain, finished.held_out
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
