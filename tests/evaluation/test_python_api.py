"""`jobmtl.evaluate`, on a model and on other systems' predictions."""

import json

import pytest

from jobmtl import Prediction, evaluate, load
from jobmtl.artifacts.store import find_model
from jobmtl.data.output import write_rows
from jobmtl.errors import DataError, SettingsError
from jobmtl.storage import StoragePath
from tests.support import english, save_postings

POSTINGS = english(8, seed=7)
RIGHT = [
    Prediction(category=p.categories[0], phrase=p.phrase, headline=p.headline) for p in POSTINGS
]
WRONG = Prediction(category="Farming", phrase="Shepherd", headline="Shepherd wanted")
SIX_RIGHT = [*RIGHT[:6], WRONG, WRONG]


def save_predictions(predictions, path, with_ids=True):
    """With ids the rows are reversed, so that only matching by id pairs them correctly."""
    rows = [p.model_dump(include={"category", "phrase", "headline"}) for p in predictions]
    if with_ids:
        rows = [row | {"id": p.id} for row, p in zip(rows, POSTINGS, strict=False)][::-1]
    write_rows(rows, StoragePath.at(path))
    return path


@pytest.fixture
def data(tmp_path):
    return save_postings(POSTINGS, tmp_path / "postings.jsonl")


def test_a_model_scores_as_its_own_predictions_do(english_run, data):
    found = evaluate(english_run, data)
    assert (found.model, found.rows) == (find_model(english_run).manifest.name, 8)
    assert {"linear_classifier", "nearest_posting"} <= found.baselines.keys()
    assert evaluate(english_run, POSTINGS).scores == found.scores
    predictions = load(english_run).predict_many([posting.body for posting in POSTINGS])
    assert evaluate(predictions, POSTINGS).scores == found.scores


def test_predictions_are_scored_without_a_model(data, tmp_path):
    found = evaluate(SIX_RIGHT, data, report=tmp_path / "report.html")
    assert (found.model, found.rows, found.baselines) == (None, 8, {})
    assert found.scores["accuracy"] == found.scores["headline_rouge_l"] == 0.75
    assert "Shepherd wanted" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_predictions_for_training_rows_are_warned_of_too():
    assert "trained on 3 of these 8" in evaluate(RIGHT, POSTINGS, train=POSTINGS[:3]).warnings[0]


def test_training_rows_give_predictions_an_agreement_judge():
    assert evaluate(RIGHT, POSTINGS).agreement is None
    rates = evaluate(RIGHT, POSTINGS, train=english(30)).model_dump()["agreement"]["rates"]
    assert rates["all"]["model"] == 1


@pytest.mark.parametrize(("name", "with_ids"), [("old.csv", True), ("old.jsonl", False)])
def test_another_system_scores_the_same_from_a_list_and_a_file(tmp_path, name, with_ids):
    file = save_predictions(SIX_RIGHT, tmp_path / name, with_ids)
    found = evaluate(RIGHT, POSTINGS, against={"listed": SIX_RIGHT, "filed": file})
    assert found.baselines["filed"] == found.baselines["listed"]
    assert found.baselines["filed"]["accuracy"] == 0.75
    assert found.intervals.differences["filed"]["accuracy"].value == 0.25


def test_a_posting_whose_id_the_file_lacks_counts_as_wrong(tmp_path, capsys):
    file = save_predictions(RIGHT[:6], tmp_path / "old.csv")
    assert evaluate(RIGHT, POSTINGS, against={"old": file}).baselines["old"]["accuracy"] == 0.75
    assert "old has no answer for 2 rows" in capsys.readouterr().err


def test_the_command_scores_each_file_beside_the_baselines(jobmtl, english_run, data, tmp_path):
    old = save_predictions(SIX_RIGHT, tmp_path / "old.csv")
    editors = save_predictions(RIGHT, tmp_path / "editors.jsonl")
    against = ["--against", f"old={old}", "--against", f"editors={editors}"]
    baselines = json.loads(jobmtl("evaluate", english_run, data, "--json", *against).out)[
        "baselines"
    ]
    assert (baselines["old"]["accuracy"], baselines["editors"]["accuracy"]) == (0.75, 1)
    assert "linear_classifier" in baselines
    table = jobmtl("evaluate", english_run, data, *against).out
    assert "Category accuracy" in table and "Editors" in table and "…" not in table


def test_a_wrong_number_of_predictions_is_refused():
    with pytest.raises(DataError, match="model has 7 rows for 8 postings"):
        evaluate(RIGHT[:7], POSTINGS)
    with pytest.raises(DataError, match="old has 16 rows for 8 postings"):
        evaluate(RIGHT, POSTINGS, against={"old": RIGHT * 2})


@pytest.mark.parametrize(
    ("option", "message"),
    [("old={}", "old has 7 rows for 8 postings"), ("{}", "like --against old=old.csv")],
)
def test_a_wrong_against_gets_a_short_error(jobmtl, english_run, data, tmp_path, option, message):
    file = save_predictions(RIGHT[:7], tmp_path / "old.csv", with_ids=False)
    result = jobmtl("evaluate", english_run, data, "--against", option.format(file))
    assert (result.code, result.out) == (1, "")
    assert message in result.err.splitlines()[-1]


def test_another_system_cannot_take_a_baselines_name(english_run):
    with pytest.raises(SettingsError, match="A baseline is called nearest_posting too"):
        evaluate(english_run, POSTINGS, against={"nearest_posting": RIGHT})
