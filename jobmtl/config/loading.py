"""A preset or a YAML file, then `--set` assignments, become one checked `Config`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError

from jobmtl.config.tree import Config
from jobmtl.errors import SettingsError, suggest

PRESETS = Path(__file__).with_name("presets")

Checked = TypeVar("Checked", bound=BaseModel)


@dataclass(frozen=True)
class GivenSettings:
    """What the user chose, apart from the defaults, which a later version may change."""

    preset: str | None
    values: dict[str, Any]
    """Under dotted keys."""

    @classmethod
    def read(cls, source: str | os.PathLike[str] | None, overrides: Mapping[str, Any]) -> Self:
        """`source` is a preset's name, or a YAML file that may name one with `preset: NAME`."""
        presets, values = preset_paths(), {}
        if source is None or source in presets:
            preset = None if source is None else str(source)
        elif Path(source).is_file():
            values = read_yaml(Path(source))
            preset = values.pop("preset", None)
            if preset is not None and (preset := str(preset)) not in presets:
                remedy = suggest(preset, presets)
                raise SettingsError(f"{source} names an unknown preset, {preset}. {remedy}")
            # Only a run's own config.yaml states every setting of format 1.
            if dict(flatten(values)).keys() >= dict(flatten(_stored()["format_1"])).keys():
                values = _with_stored_defaults(values)
        else:
            remedy = suggest(str(source), presets)
            raise SettingsError(f"{source} is neither a preset nor a file. {remedy}")
        return cls(preset, dict([*flatten(values), *flatten(overrides)]))

    def resolve(self) -> Config:
        preset = checked(Config, read_yaml(preset_paths()[self.preset or "default"]))
        return with_settings(preset, self.values)


def load_config(source: str | None = None, assignments: Iterable[str] = ()) -> Config:
    return GivenSettings.read(source, parse_assignments(assignments)).resolve()


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """From `--set KEY=VALUE` options."""
    return dict(map(_parse_assignment, assignments))


def preset_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}


def with_settings(config: Config, settings: Mapping[str, Any]) -> Config:
    """A copy with `settings`, which may be nested or have dotted keys."""
    tree = config.model_dump()
    known = [key for key, _ in flatten(Config().model_dump())]
    for key, value in flatten(settings):
        if key not in known and not key.startswith(("data.columns.", "data.labels.")):
            if value == {} and key in tree:
                continue
            raise SettingsError(f"There is no setting {key}. {_suggest_setting(key, known)}")
        *sections, name = key.split(".", 2)
        section = tree
        for part in sections:
            section = section[part]
        section[name] = value
    return checked(Config, tree)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested settings, under dotted keys."""
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise SettingsError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise SettingsError(f"{path} isn't valid YAML: {cause}. Correct that line.") from None
    if not isinstance(settings, dict):
        raise SettingsError(f"{path} holds no settings. Write them as `key: value` lines.")
    return settings


def checked(kind: type[Checked], settings: Mapping[str, Any]) -> Checked:
    """Validate, with pydantic's report cut down to the first wrong setting."""
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            remedy = suggest(key, kind.model_fields)
            raise SettingsError(f"There is no setting {key}. {remedy}") from None
        raise SettingsError(f"{key} can't be {problem['input']!r}. {problem['msg']}.") from None


def _suggest_setting(key: str, known: list[str]) -> str:
    if same_name := [other for other in known if other.endswith(f".{key.split('.')[-1]}")]:
        return f"Did you mean {' or '.join(same_name)}?"
    section = key.split(".")[0]
    siblings = [other for other in known if other.startswith(f"{section}.")]
    return suggest(key, siblings) if siblings else suggest(section, Config.model_fields)


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, value = assignment.partition("=")
    try:
        if equals:
            return key.strip(), yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise SettingsError(f"Can't read --set {assignment}. Write it like --set train.epochs=5.")


@cache
def _stored() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_name("stored.yaml"))


def _with_stored_defaults(settings: Any) -> Any:
    return _merged(_merged(_stored()["format_1"], _stored()["added_later"]), settings)


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


StoredConfig = Annotated[Config, BeforeValidator(_with_stored_defaults)]
"""Settings read from a model or a run. A missing one comes from `stored.yaml`, not the defaults."""
