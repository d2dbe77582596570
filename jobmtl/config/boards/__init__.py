"""A job board's limits and wording rules, each a YAML file named for its board."""

import os
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import yaml
from pydantic import Field

from jobmtl.config.loading import checked
from jobmtl.config.tree import Section
from jobmtl.errors import SettingsError, suggest


class Board(Section):
    headline_chars: int | None = Field(default=None, ge=1)
    phrase_chars: int | None = Field(default=None, ge=1)
    forbidden: list[re.Pattern[str]] = Field(default_factory=list)
    """No output may match these. Matching ignores case, and follows NFKC normalisation."""
    places: bool = True
    """Whether an output may name a place."""

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(rule.pattern, re.IGNORECASE) for rule in self.forbidden]


def board_limits() -> dict[str, int | None]:
    """The headline length limit of each board whose file is valid."""
    limits = {}
    for name in sorted(_files()):
        with suppress(SettingsError):
            limits[name] = find_board(name).headline_chars
    return limits


def find_board(name: str) -> Board:
    """`name` may come from a request, so it is looked up and never used as a path."""
    files = _files()
    if (path := files.get(name.lower())) is None:
        raise SettingsError(f"There is no board named {name!r}. {suggest(name, sorted(files))}")
    try:
        return _parse(path.read_bytes())
    except (OSError, yaml.YAMLError, SettingsError) as error:
        cause = " ".join(str(error).split())
        raise SettingsError(f"Correct the board file {path.name}: {cause}") from None


def _files() -> dict[str, Path]:
    """Board files by name. Those in the `JOBMTL_BOARDS` folder override the bundled ones."""
    folders = [Path(__file__).parent]
    if user_folder := os.environ.get("JOBMTL_BOARDS"):
        folders.append(Path(user_folder).expanduser())
    return {path.stem.lower(): path for folder in folders for path in folder.glob("*.yaml")}


@lru_cache(maxsize=64)
def _parse(content: bytes) -> Board:
    return checked(Board, yaml.safe_load(content) or {})
