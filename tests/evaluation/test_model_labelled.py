"""Scores against people's answers and against a model's are never mixed, and say which they are."""

import json
from dataclasses import replace

import pytest

from jobmtl import Prediction, evaluate
from jobmtl.artifacts.store import Store, find_model
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.postings import read_postings
from jobmtl.evaluation.metrics import score
from jobmtl.evaluation.references import model_labelled_tasks
from jobmtl.pipeline.inputs import read_splits
from jobmtl.rating.key import make_key
from jobmtl.rating.systems import Answer
from jobmtl.reports.verdicts import short_verdict
from jobmtl.runs.promotion import promote_if_better
from jobmtl.schema import TASKS
from jobmtl.training import calibrate
from tests.support import corpus_of, english, marked, save_postings, save_run, tiny

PEOPLES = english(30, seed=5)
TRUE = english(40, seed=6)
# No prediction matches these, and their bodies don't support them.
MODELS = marked(
    [replace(p, headline="Earn $900 weekly", categories=("Farming",)) for p in TRUE],
    "category",
    "headline",
)
RIGHT = [
    Prediction(category=p.categories[0], phrase=p.phrase, headline=p.headline, confidence=1)
    for p in PEOPLES + TRUE
]


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("people", "models", "expected"),
    [(30, 40, []), (29, 40, ["phrase"]), (0, 1, ["phrase"]), (9, 9, []), (9, 0, []), (0, 0, [])],
)
def test_peoples_answers_count_unless_they_are_too_few_and_outnumbered(people, models, expected):
    empty = marked([replace(p, phrase=None) for p in TRUE], "phrase")
    rows = PEOPLES[:people] + marked(TRUE[:models], "phrase") + empty
    assert model_labelled_tasks(rows) == expected


def test_mixed_rows_are_scored_on_peoples_answers_and_a_models_apart():
    old = [Prediction(headline="Earn $900 weekly")] * 70
    found = evaluate(RIGHT, PEOPLES + MODELS, against={"old": old})
    assert found.scores["accuracy"] == found.scores["macro_f1"] == 1
    assert found.scores["headline_rouge_l"] == 1 and found.baselines["old"]["headline_rouge_l"] == 0
    assert score(PEOPLES + MODELS, RIGHT) == found.scores
    assert (found.counts["headline_rouge_l"], found.counts["phrase_rouge_l"]) == (30, 70)
    verdict = found.verdicts["headline"]
    assert (verdict.outcome, verdict.rows, verdict.is_model_labelled) == ("ahead", 30, False)
    assert found.model_labelled == found.warnings == []
    assert found.calibration.error == 0 and "Farming" not in found.confusion
    assert found.unsupported_claims.rates["any"].reference == 0

    apart = found.subsets["model_labelled"]
    assert (apart.rows, apart.scores["accuracy"], apart.scores["headline_rouge_l"]) == (40, 0, 0)
    assert apart.baselines["old"]["headline_rouge_l"] == 1 and "phrase_rouge_l" not in apart.scores
    assert found.subsets["person_labelled"].scores == found.scores


def test_too_few_of_peoples_answers_are_the_ones_shown_apart():
    found = evaluate(RIGHT[25:], PEOPLES[25:] + MODELS)
    assert found.model_labelled == ["category", "headline"]
    assert (found.scores["accuracy"], found.counts["accuracy"]) == (0, 40)
    assert found.unsupported_claims.rates["any"].reference == 1
    apart = found.subsets["person_labelled"]
    assert (apart.scores["accuracy"], apart.counts["accuracy"]) == (1, 5)


def test_who_gave_the_categories_does_not_change_a_headlines_specificity():
    rows = PEOPLES + TRUE
    mixed = score(PEOPLES + marked(TRUE, "category"), RIGHT)
    assert mixed["headline_specificity"] == score(rows, RIGHT)["headline_specificity"]


def test_every_output_says_when_the_references_are_a_models(jobmtl, english_run, tmp_path):
    data, page = save_postings(marked(TRUE, "headline"), tmp_path / "a.csv"), tmp_path / "a.html"
    result = jobmtl("evaluate", english_run, data, "--report", page)
    out, html = words(result.out), page.read_text(encoding="utf-8")
    assert "The references for the headline are model-labelled" in words(result.err)
    assert "Headline ROUGE-L F*" in out and "Phrase ROUGE-L F*" not in out
    assert "* Against model-labelled answers" in out and "(model-labelled references" in out
    assert out.count("on 40 model-labelled rows") == html.count("on 40 model-labelled rows") == 1
    assert "Headline ROUGE-L F <small>40 model-labelled rows" in html
    assert "Phrase ROUGE-L F <small>40 rows" in html
    assert "<th>Model-labelled references" in html and "<th>References" in html

    found = json.loads(jobmtl("evaluate", english_run, data, "--json").out)
    assert found["model_labelled"] == ["headline"]
    assert [v["is_model_labelled"] for v in found["verdicts"].values()] == [False, False, True]


def test_both_kinds_are_shown_only_where_there_are_both(jobmtl, english_run, tmp_path):
    def shown(rows):
        data, page = save_postings(rows, tmp_path / "a.jsonl"), tmp_path / "a.html"
        result = jobmtl("evaluate", english_run, data, "--report", page)
        return words(result.out + result.err), page.read_text(encoding="utf-8")

    out, html = shown(PEOPLES + MODELS)
    assert "Model-labelled 0.000 (40) 0.000 (40)" in out and "Warning" not in out
    assert "People’s and model-labelled answers" in html and "Earn $900" not in html
    assert html.count('<th scope="row">Model-labelled</th>') == 1
    assert not any("model-labelled" in text.lower() for text in shown(PEOPLES))


def test_a_run_is_chosen_and_judged_by_the_same_rule(tmp_path, capsys):
    held_out = marked(english(60, seed=1), "headline") + marked(english(20, seed=2), *TASKS)
    model = save_run(tmp_path, english(30), held_out)
    scored = "category 30 (people's), phrase 30 (people's), headline 40 (model-labelled)"
    assert scored in words(capsys.readouterr().err)
    manifest = find_model(model.path.fs_path).manifest
    assert (manifest.counts["test"]["accuracy"], manifest.counts["valid"]["accuracy"]) == (30, 30)
    assert "40 model-labelled rows" in short_verdict("headline", manifest.verdicts["headline"])
    assert read_postings(tmp_path / "test.jsonl").postings == held_out[1::2]


def test_promotion_compares_on_peoples_answers(english_run):
    store = Store()
    model = store.add(find_model(english_run))
    store.record(model.manifest.name, "search", after=None)
    rows = marked(PEOPLES, "phrase") + marked(MODELS, *TASKS)
    decision = promote_if_better(store, model, rows, SketchCache())
    assert (decision.counts["accuracy"], decision.counts["phrase_rouge_l"]) == (30, 70)
    assert decision.model_labelled == ["phrase"]


def test_calibration_keeps_peoples_few_answers_when_it_thins_the_rows(monkeypatch):
    monkeypatch.setattr(calibrate, "_MAX_ROWS", 35)
    sample = calibrate.calibration_sample(corpus_of(english(12), PEOPLES + MODELS, tiny()))
    assert [row.headline for row in sample.values() if row.headline] == [
        row.headline for row in PEOPLES
    ]
    assert len(sample) == 50


def test_a_models_headline_is_not_rated_as_the_boards_own():
    answers = {"new": [Answer(headline="Join us")] * 2}
    key = make_key([PEOPLES[0], MODELS[0]], [0, 1], answers, {"new": "new.csv"}, seed=0)
    assert list(key.systems) == ["new", "reference", "model_labelled"]
    assert [list(item.answers)[1:] for item in key.items] == [["reference"], ["model_labelled"]]


def test_check_and_train_count_the_marks_that_have_an_answer(jobmtl, tmp_path, capsys):
    rows = PEOPLES + MODELS + marked([replace(TRUE[0], phrase=None)], "phrase")
    data, valid = (save_postings(r, tmp_path / f"{len(r)}.jsonl") for r in (rows, MODELS))
    counts = "category 40 of 71, phrase 0 of 70, headline 40 of 71"
    assert f"Model-labelled: {counts}" in words(jobmtl("check", data).out)
    read_splits(data, valid, None, tiny())
    said = words(capsys.readouterr().err)
    assert f"answers to train: {counts}" in said and "to validate: category 40 of 40" in said


@pytest.mark.parametrize("command", ["check", "train"])
@pytest.mark.parametrize("answered", [0, 3])
def test_too_little_to_learn_from_points_to_label(jobmtl, tmp_path, monkeypatch, command, answered):
    monkeypatch.chdir(tmp_path)
    bodies = [replace(p, headline=None, phrase=None, categories=()) for p in TRUE]
    result = jobmtl(command, save_postings(PEOPLES[:answered] + bodies, tmp_path / "a.jsonl"))
    assert "`jobmtl label`" in words(result.out + result.err)
