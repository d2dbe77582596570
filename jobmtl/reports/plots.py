"""Axes and series for the line and scatter plots that `templates/parts.html` draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Point = tuple[Any, float]

_MAX_TICKS = 5


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    style: str
    """The name of a CSS class in `page.css`."""
    is_line: bool = True


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False
    choices: Sequence[object] = ()

    @classmethod
    def around(cls, values: Sequence[float], log: bool = False) -> "Axis":
        low, high = min(values), max(values)
        return cls(low, high, log) if low < high else cls(low - 0.5, high + 0.5)

    @classmethod
    def among(cls, choices: Sequence[object]) -> "Axis":
        return cls(-0.5, len(choices) - 0.5, choices=choices)

    def position(self, value: Any) -> float:
        """The value's position on the axis, from 0 at the start to 1 at the end."""
        value = self.choices.index(value) if self.choices else value
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return float((value - self.low) / (self.high - self.low))

    def ticks(self) -> list[tuple[float, str]]:
        if self.choices:
            return [(self.position(choice), shown(choice)) for choice in self.choices]
        if self.log:
            values = [self.low, math.sqrt(self.low * self.high), self.high]
            return [(self.position(value), f"{float(f'{value:.2g}'):g}") for value in values]
        min_step = (self.high - self.low) / _MAX_TICKS
        power = 10 ** math.floor(math.log10(min_step))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= min_step)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.position(count * step), f"{count * step:g}") for count in counts]


@dataclass(frozen=True)
class Plot:
    title: str
    series: Sequence[Series]
    x: Axis
    y: Axis

    @classmethod
    def of(cls, title: str, series: Sequence[Series], x: Axis | None = None) -> "Plot":
        xs, ys = zip(*(point for s in series for point in s.points), strict=True)
        return cls(title, series, x or Axis.around(xs), Axis.around(ys))

    @property
    def legend(self) -> dict[str, str]:
        return {s.name: s.style for s in self.series if s.name and s.points}


def shown(setting: object) -> str:
    return f"{setting:.3g}" if isinstance(setting, float) else str(setting)
