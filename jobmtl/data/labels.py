"""Categories that are spelled in several ways, or that a board has renamed, merged or retired."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from jobmtl.schema import Posting, Prediction
from jobmtl.text.cleaning import clean
from jobmtl.text.words import key_of

LabelMap = Mapping[str, str | None]

# pandas writes an integer column that has gaps as floats.
_WHOLE_FLOAT = re.compile(r"\A(-?(?:0|[1-9][0-9]*))\.0*\Z")
_FRACTION = re.compile(r"-?[0-9]+\.0*[1-9][0-9]*")


@lru_cache(maxsize=2**16)
def label_key(label: str) -> str:
    """Shared by the spellings of one label: 1.0 is 1, but 1.10 isn't 1.1, nor 007 7."""
    return _WHOLE_FLOAT.sub(r"\1", key_of(clean(label)))


def renamed(labels: Iterable[str], label_map: LabelMap) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (label_map.get(old, old) for old in labels))))


def spellings(counts: Counter[str], known: Iterable[str] = ()) -> dict[str, str]:
    """Map each label to its `known` spelling, or else to its commonest."""
    chosen = {label_key(label): label for label in sorted(counts, key=lambda x: (counts[x], x))}
    # A model's labels shouldn't depend on the export's format. Beside 1.1, though, 1.0 is meant.
    if not any(map(_FRACTION.fullmatch, counts)):
        chosen = {key: _WHOLE_FLOAT.sub(r"\1", label) for key, label in chosen.items()}
    exact = dict.fromkeys(known)
    chosen |= {label_key(label): label for label in exact}
    return {label: label if label in exact else chosen[label_key(label)] for label in counts}


def relabelled(
    postings: Sequence[Posting], label_map: LabelMap, known: Iterable[str] = ()
) -> list[Posting]:
    """Unify spellings and apply `label_map`. A posting is kept even if its label is retired."""
    counts = Counter(label for posting in postings for label in posting.categories)
    by_key = {label_key(old): new for old, new in label_map.items()}
    spelled = spellings(counts, [*filter(None, label_map.values()), *known])
    final = {label: by_key.get(label_key(label), spelled[label]) for label in counts}
    return [p.changed(categories=renamed(p.categories, final)) for p in postings]


def spelled_as(predictions: Sequence[Prediction], postings: Iterable[Posting]) -> list[Prediction]:
    """With labels spelled as the postings spell them, so that the two can be compared."""
    given = Counter(label for p in predictions for label in (p.category, *p.labels) if label)
    spelled = spellings(given, (label for posting in postings for label in posting.categories))
    return [
        p.model_copy(
            update={
                "category": spelled.get(p.category or "", p.category),
                "labels": list(renamed(p.labels, spelled)),
            }
        )
        for p in predictions
    ]


def changes(old: Sequence[str], new: Sequence[str]) -> str:
    """The difference between two lists, as "adds a and drops b", or "" if there is none."""
    diff = {"adds": sorted({*new} - {*old}), "drops": sorted({*old} - {*new})}
    return " and ".join(f"{verb} {', '.join(names)}" for verb, names in diff.items() if names)
