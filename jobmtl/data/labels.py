"""Categories that a board has renamed, merged or retired."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from jobmtl.schema import Posting

LabelMap = Mapping[str, str | None]


def renamed(labels: Iterable[str], label_map: LabelMap) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (label_map.get(old, old) for old in labels))))


def relabelled(postings: Sequence[Posting], label_map: LabelMap) -> list[Posting]:
    """A posting whose category is retired still teaches the other outputs."""
    return [replace(p, categories=renamed(p.categories, label_map)) for p in postings]


def changes(old: Sequence[str], new: Sequence[str]) -> str:
    """In words; empty if there are none."""
    found = {"adds": sorted({*new} - {*old}), "drops": sorted({*old} - {*new})}
    return " and ".join(f"{verb} {', '.join(names)}" for verb, names in found.items() if names)
