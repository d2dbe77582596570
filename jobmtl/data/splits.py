"""Training, validation and test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jobmtl.config.tree import DataConfig
from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.data.hold_out import (
    Group,
    RowFacts,
    company_groups,
    draw,
    enough_companies,
    grouped,
    hold_out,
)
from jobmtl.data.unlabelled import choose_unlabelled
from jobmtl.errors import DataError
from jobmtl.schema import TASKS, Posting, Task, can_score

MIN_ROWS = 10
NOTHING_TO_LEARN = "It has no headline, phrase or category to learn."
HOW_TO_LABEL = "`jobmtl label` can fill in rows that lack answers."


@dataclass(frozen=True)
class Splits:
    train: list[Posting]
    valid: list[Posting]
    test: list[Posting]
    sketches: SketchCache = field(default_factory=SketchCache, compare=False, repr=False)
    how: str = field(default="", compare=False)
    """How the rows were held out, such as "by company". Empty if they were given or saved."""
    unlabelled: list[Posting] = field(default_factory=list)
    """Rows with only a body. They are in none of the `parts`: only their words are counted."""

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
    """With `valid` given, every posting that has something to learn trains."""
    labelled, sketches = _labelled(postings), sketches or SketchCache()
    if valid is not None:
        splits = Splits(labelled, list(valid), list(test or []), sketches)
    elif test is not None:
        untested = config.model_copy(update={"test_share": 0})
        splits = replace(_hold_out(labelled, sketches, untested), test=list(test))
    else:
        splits = _hold_out(labelled, sketches, config)
    tasks = splits.tasks
    if not can_score(splits.valid, tasks):
        raise DataError(
            f"No validation row has a {' or '.join(tasks)} to score the model by. "
            "Give a --valid file whose rows do."
        )
    bodies, held_out = _unlabelled(postings), [*splits.valid, *splits.test]
    chosen = choose_unlabelled(bodies, splits.train, held_out, config, sketches)
    return replace(splits, unlabelled=chosen)


def cross_validation(postings: Sequence[Posting], config: DataConfig, count: int) -> list[Splits]:
    """Every row is a test row of one fold, with its near-duplicates and perhaps its company."""
    labelled, parts = _labelled(postings), [set[int]() for _ in range(count)]
    rows, sketches = list(map(RowFacts.of, labelled)), SketchCache()
    duplicates = grouped(duplicate_groups(sketches.of(labelled)).tolist())
    groups, by_company = _fold_groups(rows, duplicates, config, count)
    for group in sorted(groups, key=lambda group: (-len(group), draw(rows, group, by_company))):
        min(parts, key=len).update(group)
    if not all(parts) or len(labelled) - max(map(len, parts)) < MIN_ROWS:
        raise DataError(
            f"{len(groups)} different {'companies' if by_company else 'postings'} are too few "
            f"for {count} folds. Export more, or change --folds."
        )
    if config.hold_out == "auto" and not by_company:
        config = config.model_copy(update={"hold_out": "row"})
    bodies = _unlabelled(postings)
    folds = [
        split(
            [posting for row, posting in enumerate(labelled) if row not in part] + bodies,
            config,
            test=[labelled[row] for row in sorted(part)],
            sketches=sketches,
        )
        for part in parts
    ]
    return [replace(fold, how="by company" if by_company else "by row") for fold in folds]


def _labelled(postings: Sequence[Posting]) -> list[Posting]:
    labelled = [posting for posting in postings if any(map(posting.teaches, TASKS))]
    if postings and not labelled:
        raise DataError(
            "No row has a headline, a phrase or a category to learn. "
            f"Name such a column, like --column headline=NAME. {HOW_TO_LABEL}"
        )
    if len(labelled) < MIN_ROWS:
        raise DataError(
            f"Only {len(labelled)} rows have a body and something to learn. "
            f"Training needs at least {MIN_ROWS}, and thousands to do well: export more postings. "
            f"{HOW_TO_LABEL}"
        )
    return labelled


def _unlabelled(postings: Sequence[Posting]) -> list[Posting]:
    return [posting for posting in postings if not any(map(posting.teaches, TASKS))]


def _hold_out(postings: Sequence[Posting], sketches: SketchCache, config: DataConfig) -> Splits:
    duplicates = grouped(duplicate_groups(sketches.of(postings)).tolist())
    valid, test, how = hold_out(list(map(RowFacts.of, postings)), duplicates, config)
    train = set(range(len(postings))) - test - valid
    parts = [[postings[row] for row in sorted(rows)] for rows in (train, valid, test)]
    return Splits(parts[0], parts[1], parts[2], sketches, how)


def _fold_groups(
    rows: Sequence[RowFacts], duplicates: list[Group], config: DataConfig, count: int
) -> tuple[list[Group], bool]:
    """The groups that folds are made of, and whether they are companies."""
    if config.hold_out not in ("auto", "company"):
        return duplicates, False
    companies = company_groups(rows, duplicates)
    fit_in_folds = max(map(len, companies)) <= len(rows) / count
    if config.hold_out == "company" or (fit_in_folds and enough_companies(rows, companies, config)):
        return companies, True
    return duplicates, False
