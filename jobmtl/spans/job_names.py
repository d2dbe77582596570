"""The job names of `job_names.yaml`, and which are wider than which."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from jobmtl.guards.sentences import fold

# These say on what terms a job is offered, and not which job it is.
_EMPLOYMENT = re.compile(
    r"\(.*?\)|の?(?:長期|学生)?インターン(?:シップ|生)?|^(?:学生(?![寮課食])|長期|新卒|未経験)"
)
_INTERNSHIP = re.compile("インターン|^学生(?![寮課食])")


class JobName(NamedTuple):
    name: str
    job: str
    """The key of the first of its synonyms."""
    wider: tuple[str, ...]
    """The keys of the jobs that include it, its parent first."""
    cues: tuple[str, ...]


def without_employment(title: str) -> str:
    return _EMPLOYMENT.sub("", title)


def names_an_internship(title: str) -> bool:
    return bool(_INTERNSHIP.search(title))


@lru_cache(maxsize=2**14)
def title_key(title: str) -> str:
    """The same for spellings of one title, whatever the terms of employment."""
    return without_employment(fold(title).lower())


@cache
def job_names() -> dict[str, JobName]:
    """Under each one's `title_key`."""
    names: dict[str, JobName] = {}
    saved = yaml.safe_load(Path(__file__).with_name("job_names.yaml").read_bytes())
    for entry, words in saved.items():
        listed, _, parent = entry.partition(" < ")
        synonyms, cues = listed.split(" | "), tuple(w.replace("_", " ") for w in words.split())
        wider = (title_key(parent), *names[title_key(parent)].wider) if parent else ()
        for name in synonyms:
            names[title_key(name)] = JobName(name, title_key(synonyms[0]), wider, cues)
    return names


@lru_cache(maxsize=2**14)
def known_name(key: str) -> str | None:
    """The job of the longest known name that a title ends in."""
    names = job_names()
    return next((names[key[n:]].job for n in range(len(key)) if key[n:] in names), None)


def trade_of(title: str) -> str:
    """The widest known name of a title's job, or else the title's last two characters."""
    key = title_key(title)
    return (known, *job_names()[known].wider)[-1] if (known := known_name(key)) else key[-2:]


def is_within(title: str, wider: str) -> bool:
    """Whether `wider` is true of every such job. Both are keys."""
    names, known = job_names(), known_name(title)
    is_listed = known and wider in names and names[wider].job in (known, *names[known].wider)
    return title.endswith(wider) or bool(is_listed)
