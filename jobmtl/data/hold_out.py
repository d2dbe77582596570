"""Chooses the validation and test rows: by company, by date or by row.

Rows move in groups: near-duplicates always, and with them all of a company's rows if that is the
method. A group's "draw" is a hash in [0, 1), and so is the same in any order or export.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jobmtl.config.tree import DataConfig
from jobmtl.data.dates import parse_dates
from jobmtl.data.labels import label_key
from jobmtl.errors import DataError
from jobmtl.guards.companies import company_key
from jobmtl.schema import TASKS, Posting, Task

Group = list[int]

# With a tenth held out for each split, each then has about six companies. An interval, and so a
# verdict, needs five.
MIN_COMPANIES = 60
# How far a split's size may be from its share before companies are added to it or left out.
_TOLERANCE = 0.5
# A task or a category with fewer rows can't be learnt, whichever side they are on.
_MIN_LEARNABLE_ROWS = 5

_company_key = lru_cache(maxsize=2**16)(company_key)


class RowFacts(NamedTuple):
    """All that decides a row's split. `check` keeps these, and not the postings."""

    body_digest: bytes
    company: str
    date: str | None
    tasks: tuple[Task, ...]
    labels: tuple[str, ...]

    @classmethod
    def of(cls, posting: Posting) -> Self:
        return cls(
            hashlib.sha256(posting.body.encode()).digest(),
            _company_key(posting.company or ""),
            posting.date,
            tuple(filter(posting.teaches, TASKS)),
            tuple(map(label_key, posting.categories)),
        )


class HeldOut(NamedTuple):
    valid: set[int]
    test: set[int]
    how: str
    """Completes "held out", as in "by company"."""


def grouped(numbers: Iterable[int]) -> list[Group]:
    """The rows that share each number."""
    groups = defaultdict(list)
    for row, number in enumerate(numbers):
        groups[number].append(row)
    return list(groups.values())


def hold_out(rows: Sequence[RowFacts], duplicates: list[Group], config: DataConfig) -> HeldOut:
    """`duplicates` has every row, in a group with its near-duplicates."""
    if len(duplicates) < 3:
        raise DataError(
            f"The {len(rows)} rows are near-copies of only {len(duplicates)}, so none can be held "
            "out. Export more varied postings, or give a --valid file."
        )
    if config.hold_out == "date":
        return _by_date(rows, duplicates, config)
    if config.hold_out == "row":
        return _by_row(rows, duplicates, config)
    companies = company_groups(rows, duplicates)
    if config.hold_out == "company":
        return _by_company(rows, _any_companies(rows, companies, config), config)
    if small := enough_companies(rows, companies, config):
        held = _by_company(rows, small, config)
        # Only a few companies may write headlines, for example.
        if _learnable_tasks(rows) <= {task for row in held.valid for task in rows[row].tasks}:
            return held
    held = _by_row(rows, duplicates, config)
    if any(row.company for row in rows):
        return held._replace(how="by row, since the rows are spread over too few companies")
    return held


def company_groups(rows: Sequence[RowFacts], duplicates: list[Group]) -> list[Group]:
    """Each company's rows. Companies that share a near-duplicate are one group."""
    first: dict[str, int] = {}
    links = [(group[0], row) for group in duplicates for row in group]
    links += [(first.setdefault(row.company, n), n) for n, row in enumerate(rows) if row.company]
    graph = coo_array((np.ones(len(links)), np.array(links).T), shape=(len(rows),) * 2)
    return grouped(connected_components(graph, directed=False)[1].tolist())


def enough_companies(
    rows: Sequence[RowFacts], companies: list[Group], config: DataConfig
) -> list[Group]:
    """The groups that may be held out, or none if they are too few to stand for the whole file."""
    small = _dispensable(rows, companies, len(rows) * config.valid_share * _TOLERANCE)
    named = [group for group in small if any(rows[row].company for row in group)]
    return small if len(named) >= MIN_COMPANIES and 2 * sum(map(len, named)) >= len(rows) else []


def draw(rows: Sequence[RowFacts], group: Group, by_company: bool = False) -> float:
    """The least digest is hashed again, or large groups would draw low."""
    names = {rows[row].company for row in group} - {""} if by_company else ()
    digests = [hashlib.sha256(name.encode()).digest() for name in names]
    least = min(digests or (rows[row].body_digest for row in group))
    return int.from_bytes(hashlib.sha256(least).digest()[:6]) / 2**48


def _by_row(rows: Sequence[RowFacts], groups: list[Group], config: DataConfig) -> HeldOut:
    draws = sorted((draw(rows, group), group) for group in _without_templates(groups, config))
    held = sum(number < config.test_share + config.valid_share for number, _ in draws)
    tested = sum(number < config.test_share for number, _ in draws)
    # In a tiny file the hash may leave a split empty; the next group in line fills it.
    spare = min(len(draws), len(groups) - 1)
    tested = min(max(tested, int(config.test_share > 0)), spare - 1)
    held = min(max(held, tested + 1), spare)
    test = {row for _, group in draws[:tested] for row in group}
    return HeldOut({row for _, group in draws[tested:held] for row in group}, test, "by row")


def _by_company(rows: Sequence[RowFacts], groups: list[Group], config: DataConfig) -> HeldOut:
    """Low draws test and high ones validate, so that topping one up doesn't shift the other."""

    def take(line: list[tuple[float, Group]], share: float) -> set[int]:
        taken, target = set[int](), share * len(rows)
        for number, group in line:
            is_wanted = number < share and len(taken) + len(group) <= target * (1 + _TOLERANCE)
            if is_wanted or len(taken) < target * (1 - _TOLERANCE):
                taken.update(group)
        return taken

    draws = sorted((draw(rows, group, by_company=True), group) for group in groups)
    if sum(map(len, groups)) == len(rows):
        del draws[len(draws) // 2]  # something must train
    test = take(draws[:-1], config.test_share)
    others = [(1 - number, group) for number, group in reversed(draws) if group[0] not in test]
    valid = take(others, config.valid_share)
    count = len({rows[row].company for row in valid | test} - {""})
    total = len({row.company for row in rows} - {""})
    return HeldOut(valid, test, f"by company: {count:,} of the {total:,} companies")


def _by_date(rows: Sequence[RowFacts], groups: list[Group], config: DataConfig) -> HeldOut:
    """The newest rows test, and those before them validate. A repost is as old as its original."""
    dates = parse_dates([row.date for row in rows])
    if 2 * (undated := dates.count(None)) > len(rows) or len(set(dates) - {None}) < 2:
        problem = f"{undated:,} of the {len(rows):,} rows have no date that can be read"
        raise DataError(
            f"data.hold_out is date, but {problem if undated else 'every row has the same date'}. "
            "Add --column date=NAME for a column with dates like 2024-01-31."
        )
    dated: list[tuple[datetime, float, Group]] = [
        (min(known), draw(rows, group), group)
        for group in _without_templates(groups, config)
        if (known := [date for row in group if (date := dates[row])])
    ]
    if len(dated) < 3:
        raise DataError("Too few different postings have a date. Set data.hold_out=row.")
    dated.sort()

    def newest(share: float, spare: int) -> dict[int, datetime]:
        taken: dict[int, datetime] = {}
        while len(taken) < share * len(rows) and len(dated) > spare:
            date, _, group = dated.pop()
            taken |= dict.fromkeys(group, date)
        return taken

    test, valid = newest(config.test_share, 2), newest(config.valid_share, 1)
    note = f" ({undated:,} rows have no date)" if undated else ""
    how = f"by date: the newest, from {min(valid.values()):%Y-%m-%d} on{note}"
    return HeldOut(set(valid), set(test), how)


def _without_templates(groups: list[Group], config: DataConfig) -> list[Group]:
    """A template that fills much of the file must train, or it would be the whole held-out set."""
    sizes = sorted(map(len, groups))
    largest = max(sizes[1], sum(sizes) * config.valid_share)
    return [group for group in groups if len(group) <= largest]


def _any_companies(
    rows: Sequence[RowFacts], companies: list[Group], config: DataConfig
) -> list[Group]:
    """The groups that may be held out when the user asks for companies, however few there are."""
    named = [group for group in companies if any(rows[row].company for row in group)]
    if len(named) < 3:
        raise DataError(
            f"data.hold_out is company, but the rows have only {len(named)} companies that share "
            "no near-duplicate. Add --column company=NAME, or set data.hold_out=row."
        )
    largest = max(sorted(map(len, named))[1], len(rows) / 4)
    return enough_companies(rows, companies, config) or [g for g in named if len(g) <= largest]


def _dispensable(rows: Sequence[RowFacts], groups: list[Group], max_rows: float) -> list[Group]:
    """A group must train if it is large, or has most of the rows of some task or category."""

    def answers(numbers: Iterable[int]) -> Counter[str]:
        return Counter(chain.from_iterable(rows[n].tasks + rows[n].labels for n in numbers))

    totals = answers(range(len(rows)))
    return [
        group
        for group in groups
        if len(group) <= max_rows
        and not any(_MIN_LEARNABLE_ROWS <= totals[a] < 2 * n for a, n in answers(group).items())
    ]


def _learnable_tasks(rows: Sequence[RowFacts]) -> set[Task]:
    counts = Counter(task for row in rows for task in row.tasks)
    return {task for task in counts if counts[task] >= _MIN_LEARNABLE_ROWS}
