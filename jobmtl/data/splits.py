"""Training, validation and test rows."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jobmtl.config.tree import DataConfig
from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.errors import DataError
from jobmtl.schema import TASKS, Posting, Task, can_score

MIN_ROWS = 10
NOTHING_TO_LEARN = "It has no headline, phrase or category to learn."


@dataclass(frozen=True)
class Splits:
    train: list[Posting]
    valid: list[Posting]
    test: list[Posting]
    sketches: SketchCache = field(default_factory=SketchCache, compare=False, repr=False)

    @property
    def parts(self) -> dict[str, list[Posting]]:
        return {"train": self.train, "valid": self.valid, "test": self.test}

    @property
    def tasks(self) -> list[Task]:
        """The outputs that some training row has an answer for."""
        return [task for task in TASKS if any(posting.teaches(task) for posting in self.train)]


def split(
    postings: Sequence[Posting],
    config: DataConfig,
    valid: Sequence[Posting] | None = None,
    test: Sequence[Posting] | None = None,
    sketches: SketchCache | None = None,
) -> Splits:
    """With `valid` given, every posting trains. Rows with nothing to learn from are left out."""
    labelled, sketches = _labelled(postings), sketches or SketchCache()
    if valid is not None:
        splits = Splits(labelled, list(valid), list(test or []), sketches)
    elif test is not None:
        splits = replace(_hold_out(labelled, sketches, config.valid_share, 0), test=list(test))
    else:
        splits = _hold_out(labelled, sketches, config.valid_share, config.test_share)
    tasks = splits.tasks
    if not can_score(splits.valid, tasks):
        raise DataError(
            f"No validation row has a {' or '.join(tasks)} to score the model by. "
            "Give a --valid file whose rows do."
        )
    return splits


def cross_validation(postings: Sequence[Posting], config: DataConfig, count: int) -> list[Splits]:
    """Every row is a test row of one fold, along with its near-duplicates."""
    labelled, parts = _labelled(postings), [set[int]() for _ in range(count)]
    groups = _groups(labelled, sketches := SketchCache())
    for rows in sorted(groups, key=lambda rows: (-len(rows), _draw(labelled, rows))):
        min(parts, key=len).update(rows)
    if not all(parts) or len(labelled) - max(map(len, parts)) < MIN_ROWS:
        raise DataError(
            f"{len(groups)} different postings are too few for {count} folds. "
            "Export more, or change --folds."
        )
    return [
        split(
            [posting for row, posting in enumerate(labelled) if row not in part],
            config,
            test=[labelled[row] for row in sorted(part)],
            sketches=sketches,
        )
        for part in parts
    ]


def _labelled(postings: Sequence[Posting]) -> list[Posting]:
    labelled = [posting for posting in postings if any(map(posting.teaches, TASKS))]
    if postings and not labelled:
        raise DataError(
            "No row has a headline, a phrase or a category to learn. "
            "Name such a column, like --column headline=NAME."
        )
    if len(labelled) < MIN_ROWS:
        raise DataError(
            f"Only {len(labelled)} rows have a body and something to learn. "
            f"Training needs at least {MIN_ROWS}, and thousands to do well: export more postings."
        )
    return labelled


def _groups(postings: Sequence[Posting], sketches: SketchCache) -> list[list[int]]:
    """The rows of each group of near-duplicates."""
    groups = defaultdict(list)
    for row, group in enumerate(duplicate_groups(sketches.of(postings))):
        groups[group].append(row)
    return list(groups.values())


def _hold_out(
    postings: Sequence[Posting], sketches: SketchCache, valid_share: float, test_share: float
) -> Splits:
    """A hash of its text picks each group's split, so it is the same in any order or export."""
    groups = _groups(postings, sketches)
    if len(groups) < 3:
        raise DataError(
            f"The {len(postings)} rows are near-copies of only {len(groups)}, so none can be held "
            "out. Export more varied postings, or give a --valid file."
        )
    # A template that fills much of the file must train, or it would be the whole held-out set.
    largest = max(sorted(map(len, groups))[1], len(postings) * valid_share)
    draws = sorted((_draw(postings, rows), rows) for rows in groups if len(rows) <= largest)
    held = sum(draw < test_share + valid_share for draw, _ in draws)
    tested = sum(draw < test_share for draw, _ in draws)
    # In a tiny file the hash may leave a split empty; the next group in line fills it.
    spare = min(len(draws), len(groups) - 1)
    tested = min(max(tested, int(test_share > 0)), spare - 1)
    held = min(max(held, tested + 1), spare)
    test = {row for _, rows in draws[:tested] for row in rows}
    valid = {row for _, rows in draws[tested:held] for row in rows}
    train = set(range(len(postings))) - test - valid
    parts = [[postings[row] for row in sorted(rows)] for rows in (train, valid, test)]
    return Splits(parts[0], parts[1], parts[2], sketches)


def _draw(postings: Sequence[Posting], rows: list[int]) -> float:
    """A group's number in [0, 1). The least digest is rehashed, or large groups would be low."""
    least = min(hashlib.sha256(postings[row].body.encode()).digest() for row in rows)
    return int.from_bytes(hashlib.sha256(least).digest()[:6]) / 2**48
