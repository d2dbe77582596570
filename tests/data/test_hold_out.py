from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobmtl.config import Config, with_settings
from jobmtl.config.tree import DataConfig
from jobmtl.data.dates import parse_dates
from jobmtl.data.splits import cross_validation, split
from jobmtl.errors import DataError
from jobmtl.pipeline.inputs import read_splits
from tests.support import english, save_postings


def board(sizes, seed=0):
    """The nth company has `sizes[n]` postings."""
    names = [f"Firm {n}" for n, size in enumerate(sizes) for _ in range(size)]
    rows = english(len(names), seed)
    return [replace(row, company=name) for row, name in zip(rows, names, strict=True)]


def sides(splits):
    """Each company's split. Fails if one is in two."""
    pairs = {(p.company, name) for name, rows in splits.parts.items() for p in rows if p.company}
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 8), min_size=50, max_size=90), st.integers(0, 100))
def test_whole_companies_are_held_out_in_about_their_shares(sizes, unnamed):
    rows = [*board([4] * 30 + sizes), *english(unnamed, seed=1)]
    splits = split(rows, DataConfig())
    assert splits.how.startswith("by company") and sides(splits)
    assert all(0.05 <= len(part) / len(rows) <= 0.15 for part in (splits.valid, splits.test))


def test_a_company_keeps_its_side_in_a_larger_export_under_any_spelling():
    before = sides(split(board([3] * 200), DataConfig()))
    later = [replace(p, company=f"{p.company.upper()} Inc.") for p in board([4] * 300, seed=1)]
    after = sides(split(later[::-1], DataConfig()))
    assert all(after[f"{name.upper()} Inc."] == side for name, side in before.items())


def test_companies_that_share_a_near_duplicate_share_a_side():
    rows = board([3] * 100)
    rows += [replace(p, body=f"{p.body} !", company=f"Agent of {p.company}") for p in rows[::3]]
    side = sides(split(rows, DataConfig()))
    assert all(side[f"Firm {n}"] == side[f"Agent of Firm {n}"] for n in range(100))


def test_a_company_trains_if_it_is_large_or_alone_has_a_category():
    rows = board([5] * 120)
    tested = next(name for name, side in sides(split(rows, DataConfig())).items() if side == "test")
    large = [*rows, *(replace(p, company=tested) for p in english(100, seed=1))]
    alone = [replace(p, categories=("Law",)) if p.company == tested else p for p in rows]
    assert sides(split(large, DataConfig()))[tested] == "train"
    assert sides(split(alone, DataConfig()))[tested] == "train"


@pytest.mark.parametrize(
    "rows",
    [
        board([20] * 10),
        board([300] + [2] * 50),
        [*board([2] * 40), *english(200, seed=1)],
        [replace(p, headline=p.headline if n < 6 else None) for n, p in enumerate(board([6] * 50))],
    ],
    ids=["few", "one has most rows", "most rows have none", "one writes the headlines"],
)
def test_otherwise_rows_are_held_out_as_ever(rows):
    splits = split(rows, DataConfig())
    assert splits.how.startswith("by row, since")
    assert splits == split(rows, DataConfig(hold_out="row"))


@given(st.lists(st.integers(4, 30), min_size=3, max_size=8), st.sampled_from([0, 0.1, 0.3]))
@settings(max_examples=30)
def test_asked_for_companies_it_takes_three_or_more(sizes, test_share):
    splits = split(board(sizes), DataConfig(hold_out="company", test_share=test_share))
    assert sides(splits) and splits.train and splits.valid and bool(splits.test) == bool(test_share)


def test_folds_keep_a_company_together():
    folds = cross_validation(rows := board([3] * 80), DataConfig(), 5)
    assert all(sides(fold) and len(fold.test) == 48 for fold in folds)
    assert Counter(p for fold in folds for p in fold.test) == Counter(rows)


def test_the_newest_rows_are_held_out_but_not_a_repost_or_an_undated_row(tmp_path, capsys):
    days = [date(2023, 12, 1) + timedelta(n) for n in range(98)]
    rows = [
        replace(row, id=n, date=f"{day.year}/{day.month}/{day.day}")
        for n, (row, day) in enumerate(zip(english(98), days, strict=True))
    ]
    rows += [
        replace(rows[0], id=98, date="2025/1/1"),
        replace(english(1, 1)[0], id=99, date="未定"),
    ]
    file = save_postings(rows[::-1], tmp_path / "a.csv")
    file.write_bytes(file.read_bytes().replace(b"date", "掲載日".encode(), 1))
    splits, _ = read_splits(file, None, None, with_settings(Config(), {"data.hold_out": "date"}))
    assert {int(p.id) for p in splits.test} == set(range(88, 98))
    assert {int(p.id) for p in splits.valid} == set(range(78, 88))
    assert "by date: the newest, from 2024-02-17 on" in capsys.readouterr().err


def test_several_date_columns_are_no_error_unless_one_is_needed(tmp_path):
    lines = [f"{p.body},a,2024-01-01,2024-01-02" for p in english(12)]
    (file := tmp_path / "a.csv").write_text(
        "\n".join(["body,category,掲載日,公開日", *lines]), "utf-8"
    )
    assert read_splits(file, None, None, Config())
    with pytest.raises(DataError, match="--column 'date=掲載日'"):
        read_splits(file, None, None, with_settings(Config(), {"data.hold_out": "date"}))


@pytest.mark.parametrize("method", ["company", "date"])
def test_a_method_without_its_column_is_refused(method):
    with pytest.raises(DataError, match=f"--column {method}=NAME"):
        split(english(20), DataConfig(hold_out=method))


@pytest.mark.parametrize(
    "cell",
    ["2024-04-13", "2024/4/13", "2024.4.13", "20240413", "２０２４年４月１３日",
     "2024年4月13日(土)", "令和6年4月13日", "R6.4.13", "2024/04/13（土） 0:00",
     "April 13, 2024", "13-Apr-24", "4/13/2024",
     "13.04.2024", "4/13/24 12:00 AM", "45395", "1712966400", "1712966400000",
     "2024-04-13T09:00:00+09:00", "2024年4月13日 0時00分"],
)  # fmt: skip
def test_the_usual_spellings_of_a_date(cell):
    assert parse_dates([cell, None]) == [datetime(2024, 4, 13), None]


def test_the_column_settles_the_order_of_day_and_month():
    assert parse_dates(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert parse_dates(["01/02/2024", "02/13/2024"])[0] == datetime(2024, 1, 2)
    with pytest.raises(DataError, match="01/02/2024 can be read in two ways"):
        parse_dates(["01/02/2024", "03/04/2024"])


@given(st.lists(st.text("0123456789/-.:年月日 TR+", max_size=24), max_size=1))
def test_other_cells_are_no_dates_and_no_crash(cells):
    assert parse_dates(["Monday", "3", "3 days ago", "未定", "2024-13-45"]) == [None] * 5
    try:
        parse_dates(cells)
    except DataError as error:
        assert "two ways" in str(error)
