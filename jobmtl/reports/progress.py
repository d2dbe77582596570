"""How a run is going: a live bar on a terminal, and plain lines for terminals and logs alike."""

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

from jobmtl.training.events import EpochEnd, Event, Trial

_SECONDS_BETWEEN_LINES = 60
_HEADLINE_SCORES = {
    "accuracy": "category",
    "labels_micro_f1": "labels",
    "phrase_rouge_l": "phrase",
    "headline_rouge_l": "headline",
}


class _Display:
    def __init__(self, console: Console, total: int) -> None:
        self._console = console
        self._total = total
        self._last_line = time.monotonic()
        columns = (progress.BarColumn(), progress.TextColumn("{task.description}"))
        self._bar = progress.Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        )
        self._task = self._bar.add_task("Starting the workers", total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def _line(self, text: str) -> None:
        self._console.print(text, markup=False, soft_wrap=True)
        self._last_line = time.monotonic()

    def _status(self, done: float, text: str) -> None:
        self._bar.update(self._task, completed=done, description=text)
        is_silent = time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if is_silent and not self._console.is_terminal:
            self._line(text)


class TrainingDisplay(_Display):
    """`total` is the most epochs."""

    def __call__(self, event: Event) -> None:
        done = event.epoch if isinstance(event, EpochEnd) else event.epochs_done
        left = _time_left(event.seconds * (self._total - done) / done)
        if isinstance(event, EpochEnd):
            self._line(
                f"Epoch {event.epoch}/{self._total}  loss {sum(event.losses.values()):.2f}  "
                f"valid: {_summary(event.scores)}{'  best' if event.is_best else '      '}  {left}"
            )
        self._status(done, f"Epoch {done:.1f}/{self._total}, {left}")


class SearchDisplay(_Display):
    """`total` is the most trials."""

    def __init__(self, console: Console, total: int, epochs: int, deadline: float | None) -> None:
        super().__init__(console, total)
        self._epochs = epochs
        self._deadline = deadline
        self._started = time.time()
        self._shares: dict[int, float] = {}

    def __call__(self, trial: Trial) -> None:
        self._shares[trial.number] = 1 if trial.done else min(len(trial.history) / self._epochs, 1)
        done, now = sum(self._shares.values()), time.time()
        seconds = (now - self._started) * (self._total - done) / done
        left = _time_left(seconds if self._deadline is None else min(seconds, self._deadline - now))
        if trial.done:
            self._line(f"Trial {trial.number}/{self._total}  {_outcome(trial)}")
        self._status(done, f"Trials {done:.1f}/{self._total}, {left}")


def _outcome(trial: Trial) -> str:
    settings = " ".join(
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in trial.settings.items()
    )
    if trial.error:
        result = f"failed: {trial.error}"
    else:
        best = trial.best
        result = f"overall {best.overall:.3f} at epoch {best.epoch}  valid: {_summary(best.scores)}"
    return f"{result}\n  {settings or 'the settings as given'}"


def _summary(scores: Mapping[str, float]) -> str:
    shown = _HEADLINE_SCORES.items()
    return " ".join(f"{name} {scores[metric]:.3f}" for metric, name in shown if metric in scores)


def _time_left(seconds: float) -> str:
    """An upper bound, as a run may stop early."""
    return f"up to {timedelta(seconds=round(max(seconds, 0)))} left"
