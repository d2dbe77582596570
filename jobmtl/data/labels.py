"""Categories that are spelled in several ways, or that a board has renamed, merged or retired."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from jobmtl.schema import Posting
from jobmtl.text.words import key_of

LabelMap = Mapping[str, str | None]


def renamed(labels: Iterable[str], label_map: LabelMap) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (label_map.get(old, old) for old in labels))))


def spellings(counts: Counter[str], known: Iterable[str] = ()) -> dict[str, str]:
    """Map variants in spacing, width or case to their `known` spelling, else the commonest."""
    chosen = {key_of(label): label for label in sorted(counts, key=lambda x: (counts[x], x))}
    chosen |= {key_of(label): label for label in known}
    return {label: chosen[key_of(label)] for label in counts}


def relabelled(
    postings: Sequence[Posting], label_map: LabelMap, known: Iterable[str] = ()
) -> list[Posting]:
    """Unify spellings and apply `label_map`. A posting is kept even if its label is retired."""
    counts = Counter(label for posting in postings for label in posting.categories)
    by_key = {key_of(old): new for old, new in label_map.items()}
    spelled = spellings(counts, [*filter(None, label_map.values()), *known])
    final = {label: by_key.get(key_of(label), spelled[label]) for label in counts}
    return [replace(p, categories=renamed(p.categories, final)) for p in postings]


def changes(old: Sequence[str], new: Sequence[str]) -> str:
    """The difference between two lists, as "adds a and drops b", or "" if there is none."""
    diff = {"adds": sorted({*new} - {*old}), "drops": sorted({*old} - {*new})}
    return " and ".join(f"{verb} {', '.join(names)}" for verb, names in diff.items() if names)
