"""Progress of long commands: log lines, and on a terminal also a live bar."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

from jobmtl.reports.plots import shown
from jobmtl.runs.trials import Trial
from jobmtl.training.events import Diverged, EpochEnd, Event, Progress, Resumed

_SECONDS_BETWEEN_LINES = 60
_SUMMARY_METRICS = {
    "accuracy": "category",
    "labels_micro_f1": "labels",
    "phrase_rouge_l": "phrase",
    "headline_rouge_l": "headline",
}


class _Display:
    _FIRST_STATUS = "Starting"

    def __init__(self, console: Console, total: int, before: int = 0) -> None:
        """`total` counts epochs, trials or models; `before` is how many a resumed run had done."""
        self._console = console
        self._total = total
        self._before = before
        self._started = self._last_line = time.monotonic()
        columns = (progress.BarColumn(), progress.TextColumn("{task.description}"))
        self._bar = progress.Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        )
        self._task = self._bar.add_task(self._FIRST_STATUS, total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def _log(self, text: str) -> None:
        self._console.print(text, markup=False, soft_wrap=True)
        self._last_line = time.monotonic()

    def _seconds_left(self, done: float) -> float:
        return (time.monotonic() - self._started) * (self._total - done) / (done - self._before)

    def _status(self, done: float, text: str) -> None:
        self._bar.update(self._task, completed=done, description=text)
        is_silent = time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if is_silent and not self._console.is_terminal:
            self._log(text)


class TrainingDisplay(_Display):
    def __call__(self, event: Event) -> None:
        if isinstance(event, Resumed):
            self._log(f"Going on from the checkpoint at epoch {event.epochs_done:.2f}.")
        elif isinstance(event, Diverged):
            self._log(f"Training diverged in epoch {event.epoch}; keeping the best earlier epoch.")
        else:
            self._show(event)

    def _show(self, event: Progress | EpochEnd) -> None:
        done = event.epoch if isinstance(event, EpochEnd) else event.epochs_done
        left = _time_left(event.seconds * (self._total - done) / done)
        if isinstance(event, EpochEnd):
            self._log(
                f"Epoch {event.epoch}/{self._total}  loss {sum(event.losses.values()):.2f}  "
                f"valid: {_summary(event.scores)}{'  best' if event.is_best else '      '}  {left}"
            )
        self._status(done, f"Epoch {done:.1f}/{self._total}, {left}")


class SearchDisplay(_Display):
    def __init__(
        self,
        console: Console,
        total: int,
        epochs: int,
        deadline: float | None,
        earlier: Sequence[Trial],
    ) -> None:
        super().__init__(console, total, len(earlier))
        self._epochs = epochs
        self._deadline = deadline
        self._progress: dict[int, float] = {trial.number: 1 for trial in earlier}

    def __call__(self, trial: Trial) -> None:
        trained = min(len(trial.history) / self._epochs, 1)
        self._progress[trial.number] = 1 if trial.done else trained
        if trial.done:
            self._log(f"Trial {trial.number}/{self._total}  {_outcome(trial)}")
        if (done := sum(self._progress.values())) > self._before:
            seconds = min(self._seconds_left(done), (self._deadline or math.inf) - time.time())
            self._status(done, f"Trials {done:.1f}/{self._total}, {_time_left(seconds)}")


class AblationDisplay(_Display):
    def __init__(self, console: Console, total: int, before: int) -> None:
        super().__init__(console, total, before)
        self._done = before

    def __call__(self, variant: str, fold: int, error: str | None) -> None:
        self._done += 1
        count = f"Model {self._done}/{self._total}"
        left = _time_left(self._seconds_left(self._done))
        self._log(f"{count}  fold {fold}  {variant}  {f'failed: {error}' if error else left}")
        self._status(self._done, f"{count}, {left}")


class LabellingDisplay(_Display):
    """`total` counts the rows to be asked about."""

    _FIRST_STATUS, _done = "Waiting for the first answer", 0

    def __call__(self) -> None:
        self._done += 1
        left = _time_left(self._seconds_left(self._done))
        self._status(self._done, f"Rows {self._done:,}/{self._total:,}, {left}")


def _outcome(trial: Trial) -> str:
    settings = " ".join(f"{key}={shown(value)}" for key, value in trial.settings.items())
    if trial.error:
        result = f"failed: {trial.error}"
    else:
        best = trial.best
        result = f"overall {best.overall:.3f} at epoch {best.epoch}  valid: {_summary(best.scores)}"
        if trial.pruned:
            result += f"  pruned after epoch {len(trial.history)}"
    return f"{result}\n  {settings or 'the settings as given'}"


def _summary(scores: Mapping[str, float]) -> str:
    names = _SUMMARY_METRICS.items()
    return " ".join(f"{name} {scores[metric]:.3f}" for metric, name in names if metric in scores)


def _time_left(seconds: float) -> str:
    """An upper bound, as a run may stop early."""
    return f"up to {timedelta(seconds=round(max(seconds, 0)))} left"
