from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pyarrow
import pytest
from pyarrow import parquet

import jobmtl
from jobmtl.config import Config
from jobmtl.data.labels import spellings
from jobmtl.pipeline.inputs import read_splits, read_training_data
from jobmtl.schema import Prediction
from tests.support import JOBS, english, save_postings, save_run


def numbered(postings, spelling):
    return [replace(p, categories=(spelling.format(list(JOBS).index(p.phrase)),)) for p in postings]


def labels(postings):
    return {label for posting in postings for label in posting.categories}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
@pytest.mark.parametrize(("train", "valid"), [("{}.0", "{}"), ("{}", "{}.00")])
def test_a_whole_float_is_its_integer(tmp_path, suffix, train, valid):
    data = save_postings(numbered(english(12), train), tmp_path / f"train.{suffix}")
    held_out = save_postings(numbered(english(6, seed=1), valid), tmp_path / "valid.csv")
    splits, _ = read_splits(data, held_out, None, Config())
    assert labels(splits.train) == labels(splits.valid) == {"0", "1", "2"}


@pytest.mark.parametrize(
    "cells", [[1.0, 2.0], [Decimal("1.0"), Decimal("2")], ["[1.0, 2.0]", "[1. 2.]"], [[1.0], [2.0]]]
)
def test_so_it_is_in_typed_columns_and_lists(tmp_path, cells):
    parquet.write_table(pyarrow.table({"body": ["a", "b"], "category": cells}), tmp_path / "a.pq")
    assert labels(read_training_data(tmp_path / "a.pq", Config())[0]) == {"1", "2"}


@pytest.mark.parametrize("different", [["1.10", "1.1", "1.0"], ["007", "7", "007.0", "70", "7e0"]])
def test_labels_that_differ_stay_as_they_are(different):
    assert spellings(Counter(different)) == {label: label for label in different}


def test_a_model_that_learnt_both_spellings_keeps_them_apart():
    assert spellings(Counter(["1", "1.0"]), known=["1", "1.0"]) == {"1": "1", "1.0": "1.0"}


def test_a_model_whose_labels_are_floats_is_scored_and_steered_by_either(tmp_path):
    rows = english(60)
    save_run(tmp_path / "run", numbered(rows, "{}.0"), numbered(english(6, seed=1), "{}.0"))
    floats, integers = (
        jobmtl.evaluate(tmp_path / "run", save_postings(numbered(rows, s), tmp_path / "a.csv"))
        for s in ("{}.0", "{}")
    )
    assert floats.scores == integers.scores and floats.scores["accuracy"] > 0.3
    model = jobmtl.load(tmp_path / "run")
    assert {model.predict(rows[0].body, category=c).category for c in ("1", "1.0")} == {"1.0"}


@pytest.mark.parametrize("spelling", ["{}.0", "{}"])
def test_another_systems_labels_may_be_floats(spelling):
    rows = english(9)
    given = [Prediction(category=p.categories[0]) for p in numbered(rows, "{}.0")]
    assert jobmtl.evaluate(given, numbered(rows, spelling)).scores["accuracy"] == 1
