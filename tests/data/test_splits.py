import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.config.tree import DataConfig
from jobmtl.data.duplicates import duplicate_groups, sketch
from jobmtl.data.splits import MIN_ROWS, split
from jobmtl.errors import DataError
from jobmtl.schema import Posting
from tests.support import english, templated


def homes(postings):
    splits = split(postings, DataConfig())
    return {posting.id: name for name, rows in splits.parts.items() for posting in rows}


def test_shares_are_near_the_settings():
    names = list(homes(english(3000)).values())
    assert names.count("valid") == pytest.approx(300, abs=50)
    assert names.count("test") == pytest.approx(300, abs=50)


def test_a_row_keeps_its_split_in_any_order_and_a_larger_export():
    before = homes(english(500))
    after = homes([*english(300, seed=1), *reversed(english(500))])
    assert before.items() <= after.items()


def test_near_duplicates_share_a_split():
    originals = templated()[:300]
    copies = [replace(p, id=f"{p.id}'", body=f"【急募】{p.body[:-3]}") for p in originals]
    home = homes([*originals, *copies])
    assert all(home[p.id] == home[f"{p.id}'"] for p in originals)
    assert set(home.values()) == {"train", "valid", "test"}


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("かｶﾞ\u3099e\u0301Ａ㈱　漢")))
def test_a_sketch_ignores_width_and_composition(text):
    assert (sketch([text]) == sketch([unicodedata.normalize("NFKC", text)])).all()


def test_different_texts_are_different_groups_however_short():
    bodies = ["a", "b", "営業", "経理", *(posting.body for posting in english(500))]
    assert len(set(duplicate_groups(sketch(bodies)))) == len(bodies)


@given(st.integers(MIN_ROWS, 40), st.integers(0, 1000))
def test_a_tiny_file_fills_every_split(count, seed):
    home = homes(english(count, seed))
    assert len(home) == count
    assert set(home.values()) == {"train", "valid", "test"}


@given(st.integers(0, 1000))
def test_a_template_that_fills_the_file_trains(seed):
    template, *others = english(20, seed)
    home = homes([*(replace(template, id=number) for number in range(50)), *others])
    assert home[0] == "train"


@pytest.mark.parametrize(
    ("postings", "valid", "message"),
    [
        (english(9), None, "Only 9 rows"),
        ([Posting(1, "x")] * 20, None, "No row has a headline"),
        (english(1) * 20, None, "near-copies"),
        (english(20), [Posting(1, "x")], "No validation row"),
    ],
)
def test_too_little_to_learn_is_refused(postings, valid, message):
    with pytest.raises(DataError, match=message):
        split(postings, DataConfig(), valid)
