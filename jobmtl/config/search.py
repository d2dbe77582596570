"""What a search tries, on which data, and for how long."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from jobmtl.config.loading import checked, flatten, preset_paths, read_yaml, with_settings
from jobmtl.config.tree import Config, Section
from jobmtl.errors import SettingsError
from jobmtl.schema import TASKS

# The other sections shape the text and the vectors, which are prepared once for all trials.
_SECTIONS = ("model", "classifier", "tags", "schedule", "train", "decode")
_FINE_TUNING = tuple(
    f"pretrained.{name}" for name in ("learning_rate", "warmup_epochs", "frozen_layers")
)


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
    "schedule.category.p_th": Range(low=0, high=1),
    "schedule.phrase.p_th": Range(low=0, high=2),
    "schedule.headline.p_th": Range(low=0, high=3),
    "schedule.category.lambda_const": Range(low=0.2, high=5, log=True),
    "schedule.phrase.lambda_const": Range(low=0.5, high=2, log=True),
    "schedule.headline.lambda_const": Range(low=0.5, high=2, log=True),
    "schedule.alpha": Range(low=0.2, high=1, log=True),
    "train.learning_rate": Range(low=0.002, high=0.008, log=True),
    "model.dropout": Range(low=0.1, high=0.5),
    "model.hidden_size": [128, 256, 384],
    "model.encoder_layers": [1, 2],
    "model.decoder_layers": [1, 2],
    "model.attention": ["dot", "additive"],
    "pretrained.learning_rate": Range(low=2e-5, high=5e-4, log=True),
    "tags.variant": ["with_common", "without_common", "class_free"],
    "tags.phrases": Range(low=10, high=1000, log=True),
    "schedule.tags.lambda_const": Range(low=0.2, high=5, log=True),
}


class SearchSettings(Section):
    data: str | None = None
    """The postings to learn from: a URI, or a path from this file's folder."""
    valid: str | None = None
    """As `--valid`."""
    test: str | None = None
    """As `--test`."""
    config: str = "default"
    """As `--config`. The first trial has these settings."""
    trials: int = Field(default=8, ge=1)
    """The most trials to run."""
    minutes: float | None = Field(default=None, gt=0)
    """The trials end this long after the command starts."""
    workers: int = Field(default=1, ge=1)
    """DDP workers for each trial."""
    grace_epochs: int | None = Field(default=2, ge=1)
    """How many epochs with every task on a trial gets before it can be pruned. Unset: never."""
    space: Space = DEFAULT_SPACE
    """A list of choices, or `low`, `high` and optionally `log`, for each setting."""


def load_search(path: Path) -> SearchSettings:
    """Paths in the file are relative to it, as a job's working folder can be anywhere."""
    settings = read_yaml(path)
    for key in ("data", "valid", "test", "config"):
        value = settings.get(key)
        if isinstance(value, str) and value not in preset_paths() and "://" not in value:
            settings[key] = str((path.parent / Path(value).expanduser()).resolve())
    return checked(SearchSettings, settings)


def usable_space(
    space: Space, config: Config, tasks: Collection[str], fixed: Collection[str]
) -> Space:
    """Validates `space`, and drops the `fixed` settings and those of parts that the model lacks."""
    for key, values in space.items():
        tried = [values.low, values.high] if isinstance(values, Range) else values
        for value in tried:
            with_settings(config, {key: value})
        if not tried or not key.startswith(_SECTIONS + _FINE_TUNING):
            raise SettingsError(
                f"Can't search {key}. Give values for a setting under {', '.join(_SECTIONS)}, "
                f"or for {', '.join(_FINE_TUNING)}."
            )
    absent = [f"schedule.{task}." for task in TASKS if task not in tasks]
    if "category" not in tasks:
        absent += ["classifier.kind", "classifier.lstm", "classifier.dropout", "tags.variant"]
    # The subtask is searched once it is on, or once a space asks whether it should be.
    variants = space.get("tags.variant")
    if config.tags.variant is None and not (isinstance(variants, list) and None in variants):
        absent += ["tags.", "schedule.tags."]
        # A single loss has no other to be weighed against.
        if len(tasks) == 1:
            absent.append("schedule.")
    if config.schedule.kind == "constant" and "schedule.kind" not in space:
        absent += ["schedule.alpha", *(f"schedule.{head}.p_th" for head in (*TASKS, "tags"))]
    if set(tasks) == {"category"}:
        absent += ["model.decoder_layers", "model.attention", "model.coverage_weight", "decode."]
    if config.pretrained.model is None:
        absent += _FINE_TUNING
    elif set(tasks) == {"category"}:
        absent.append("model.encoder_layers")
        if not config.classifier.lstm_layers:
            absent.append("model.hidden_size")
    return {k: v for k, v in space.items() if k not in fixed and not k.startswith(tuple(absent))}


def heaviest(space: Space, config: Config) -> Config:
    """The settings in the space that take the most memory."""
    settings = {}
    for key, values in space.items():
        tried: list[Any] = [values.high] if isinstance(values, Range) else values
        if key.endswith(("_size", "coder_layers", "lstm_layers")):
            settings[key] = max(*tried, setting(config, key))
        elif key == "model.attention" and "additive" in tried:
            settings[key] = "additive"
    return with_settings(config, settings)


def setting(config: Config, key: str) -> Any:
    return dict(flatten(config.model_dump()))[key]
