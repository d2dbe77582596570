import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from jobmtl import load
from jobmtl.data.output import write_rows
from jobmtl.data.postings import read_postings
from jobmtl.evaluation.metrics import score
from jobmtl.schema import Posting, Prediction
from jobmtl.storage import StoragePath
from jobmtl.training.calibrate import thresholds
from tests.support import JOBS, json_lines, save_run

label_sets = st.lists(st.sampled_from("abcd"), min_size=1, unique=True)


def postings(count, sizes, seed=0):
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        jobs = random.choice(list(JOBS), random.choice(sizes), replace=False)
        body = f"Office {random.integers(99)} seeks a {' and a '.join(jobs)}."
        rows.append(Posting(number, body, categories=tuple(JOBS[job] for job in jobs)))
    return rows


@pytest.mark.parametrize("sizes", [[1, 2, 3], [2]])
@pytest.mark.parametrize("joint", [True, False])
def test_every_category_that_applies_is_learnt_scored_and_returned(tmp_path, jobmtl, sizes, joint):
    run, settings = (
        tmp_path / "run",
        {"train.epochs": 10, "train.patience": 10, "decode.joint": joint},
    )
    save_run(run, postings(200, sizes), postings(60, sizes, seed=1), settings)
    result = load(run).predict("Office 7 seeks a Bus Driver and a Night Nurse.")
    assert sorted(result.labels) == ["Care", "Transport"]
    assert result.category == result.labels[0] == result.categories[0].label
    assert [round(own.probability) for own in result.categories] == [1, 1, 0]

    page = tmp_path / "report.html"
    report = json.loads(jobmtl("evaluate", run, run / "test.jsonl", "--json", "--report", page).out)
    for scores in (report["scores"], report["baselines"]["linear_classifier"]):
        assert min(scores["labels_micro_f1"], scores["labels_macro_f1"]) > 0.95
    assert "Labels micro-F1" in page.read_text()
    assert "Labels micro-F1" in jobmtl("evaluate", run, run / "test.jsonl").out
    assert all(row["labels"] for row in json_lines(jobmtl("predict", run, run / "test.jsonl").out))


def test_a_model_of_single_categories_gives_one_label(english_run):
    result = load(english_run).predict("We seek a bus driver and a night nurse.")
    assert result.labels == [result.category]


@given(st.lists(st.tuples(label_sets, label_sets), max_size=12))
def test_the_f1_scores_are_scikit_learns(rows):
    truths, guesses = zip((["a", "b"], ["b"]), *rows, strict=True)
    scores = score(
        [Posting(0, "x", categories=tuple(labels)) for labels in truths],
        [Prediction(category=labels[0], labels=labels) for labels in guesses],
    )
    true, guessed = (np.array([[x in own for x in "abcd"] for own in s]) for s in (truths, guesses))
    assert scores["labels_micro_f1"] == pytest.approx(f1_score(true, guessed, average="micro"))
    had = true.any(axis=0).nonzero()[0]
    assert scores["labels_macro_f1"] == pytest.approx(
        f1_score(true, guessed, average="macro", labels=had)
    )


def test_a_threshold_is_a_categorys_own_only_as_far_as_it_has_rows():
    truth = np.zeros((2000, 4), dtype=bool)
    truth[:, 0], truth[:1000, 1], truth[:400, 2], truth[:1, 3] = True, True, True, True
    probabilities = np.where(truth, [1, 0.81, 0.31, 0.11], [0, 0.59, 0.09, 0.01])
    _, common, timid, rare = thresholds(probabilities, truth)
    assert 0.59 < common < 0.81 and 0.09 < timid < 0.31 and rare > 0.59


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ('["Legal, Policy", "営業"]', ("Legal, Policy", "営業")),
        ("['Legal', \"Women's\"] ", ("Legal", "Women's")),
        ("[3, 14]", ("3", "14")),
        ("['Legal' 'Finance']", ("Legal", "Finance")),
        (json.dumps(["𠮷野家"]), ("𠮷野家",)),
        ("['a', {[]}, 'b']", ("['a', {[]}, 'b']",)),
        ("[]", ()),
        ("[New] Sales", ("[New] Sales",)),
        ("[Other]", ("[Other]",)),
        ("['a' + 'b']", ("['a' + 'b']",)),
        ("Legal, Policy", ("Legal, Policy",)),
    ],
)
def test_a_csv_cell_may_hold_a_list(tmp_path, cell, labels):
    write_rows([{"body": "x", "categories": cell}], StoragePath.at(tmp_path / "data.csv"))
    assert read_postings(tmp_path / "data.csv").postings[0].categories == labels


def test_a_column_called_category_wins_over_categories(tmp_path):
    write_rows(
        [{"body": "x", "categories": ["a", "b"], "category": "c"}],
        StoragePath.at(tmp_path / "data.jsonl"),
    )
    assert read_postings(tmp_path / "data.jsonl").postings[0].categories == ("c",)
