"""Chooses the rows with only a body that add to the vocabulary, the word vectors and the idf."""

import hashlib
import heapq
from collections.abc import Sequence

from jobmtl.config.tree import DataConfig
from jobmtl.data.dates import parse_dates
from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.guards.companies import company_key
from jobmtl.schema import Posting


def choose_unlabelled(
    rows: Sequence[Posting],
    train: Sequence[Posting],
    held_out: Sequence[Posting],
    config: DataConfig,
    sketches: SketchCache,
) -> list[Posting]:
    """At most `config.unlabelled_rows` of `rows`, none of which tells of a held-out row."""
    if not (rows and config.unlabelled_rows):
        return []
    rows = _without_held_out_companies(rows, train, held_out)
    if config.hold_out == "date":
        rows = _older(rows, held_out)
    # Sampled before sketching, which is the slow step.
    by_draw = {_draw(row): row for row in rows}
    sample = [by_draw[draw] for draw in heapq.nsmallest(config.unlabelled_rows, by_draw)]
    return _without_near_duplicates(sample, [*train, *held_out], sketches)


def _draw(row: Posting) -> bytes:
    """A hash, so that the sample is the same in any order of the rows."""
    return hashlib.sha256(row.body.encode()).digest()


def _without_held_out_companies(
    rows: Sequence[Posting], train: Sequence[Posting], held_out: Sequence[Posting]
) -> list[Posting]:
    """A company that only held-out rows have stands for a new customer, whose words are unknown."""
    keys = {
        name: company_key(name or "") for name in {r.company for r in (*rows, *train, *held_out)}
    }
    unseen = {keys[row.company] for row in held_out} - {keys[row.company] for row in train} - {""}
    return [row for row in rows if keys[row.company] not in unseen]


def _older(rows: Sequence[Posting], held_out: Sequence[Posting]) -> list[Posting]:
    """A row with no date stays, as it would train if it had a label."""
    dates = parse_dates([row.date for row in (*rows, *held_out)])
    start = min(filter(None, dates[len(rows) :]), default=None)
    pairs = zip(rows, dates, strict=False)
    return [row for row, date in pairs if not (start and date and date >= start)]


def _without_near_duplicates(
    rows: Sequence[Posting], labelled: Sequence[Posting], sketches: SketchCache
) -> list[Posting]:
    """A repost of a held-out row would leak it. Any other would make its rare words look common."""
    groups = duplicate_groups(sketches.of([*labelled, *rows])).tolist()
    seen, kept = set(groups[: len(labelled)]), []
    for row, group in zip(rows, groups[len(labelled) :], strict=True):
        if group not in seen:
            seen.add(group)
            kept.append(row)
    return kept
