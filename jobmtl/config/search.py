"""What a search tries, on which data, and for how long."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from jobmtl.config.loading import checked, flatten, preset_paths, read_yaml, with_settings
from jobmtl.config.tree import Config, Section
from jobmtl.errors import SettingsError
from jobmtl.schema import TASKS

# The other sections are spent before the first trial, when text and vectors are prepared.
_SEARCHABLE = ("model", "schedule", "train", "decode")


class Range(Section):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self


Choices = list[bool | int | float | str | None]
Space = dict[str, Range | Choices]

DEFAULT_SPACE: Space = {
    "schedule.phrase.p_th": Range(low=0, high=2),
    "schedule.headline.p_th": Range(low=0, high=3),
    "schedule.category.lambda_const": Range(low=0.2, high=5, log=True),
    "schedule.phrase.lambda_const": Range(low=0.5, high=2, log=True),
    "schedule.headline.lambda_const": Range(low=0.5, high=2, log=True),
    "model.hidden_size": [128, 256, 384],
    "model.encoder_layers": [1, 2],
    "model.dropout": Range(low=0.1, high=0.5),
}


class SearchSettings(Section):
    data: Path | None = None
    valid: Path | None = None
    config: str = "default"
    trials: int = Field(default=8, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    workers: int = Field(default=1, ge=1)
    space: Space = DEFAULT_SPACE


def load_search(path: Path) -> SearchSettings:
    """Paths in the file are relative to it, as a job's working folder can be anywhere."""
    settings = read_yaml(path)
    for key in ("data", "valid", "config"):
        value = settings.get(key)
        if isinstance(value, str) and value not in preset_paths():
            settings[key] = str((path.parent / Path(value).expanduser()).resolve())
    return checked(SearchSettings, settings)


def usable_space(
    space: Space, config: Config, tasks: Collection[str], fixed: Collection[str]
) -> Space:
    """Checked, and without the `fixed` settings or those of tasks that the data lacks."""
    for key, values in space.items():
        tried = [values.low, values.high] if isinstance(values, Range) else values
        for value in tried:
            with_settings(config, {key: value})
        if not tried or not key.startswith(_SEARCHABLE):
            raise SettingsError(
                f"Can't search {key}. Give values for a setting under {', '.join(_SEARCHABLE)}."
            )
    absent = tuple(f"schedule.{task}." for task in TASKS if task not in tasks)
    return {k: v for k, v in space.items() if k not in fixed and not k.startswith(absent)}


def setting(config: Config, key: str) -> Any:
    return dict(flatten(config.model_dump()))[key]
