from dataclasses import replace

import numpy as np
import pytest

from jobmtl.artifacts.serialization import load_stats
from jobmtl.evaluation import agreement
from jobmtl.evaluation.evaluate import evaluate_predictions
from jobmtl.evaluation.exposure import Exposure
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.schema import Posting, Prediction
from tests.support import english, save_run, templated

TRAIN = [replace(posting, company="Acme Inc.") for posting in english(30)]
STATS = TrainingSetStats.fit(TRAIN)


def echo(posting, **changes):
    answers = {task: posting.answer(task) for task in ("category", "phrase", "headline")}
    return Prediction(**answers | changes)


def test_calibration_and_confusion_by_hand():
    rows = [("a", 1.0), ("b", 0.9), ("a", 0.95), ("a", 0.25)]
    postings = [Posting(1, "x", categories=("a",))] * 4 + [Posting(2, "x")]
    guesses = [Prediction(category=label, confidence=p) for label, p in [*rows, ("b", 0.5)]]
    found = evaluate_predictions(postings, guesses, {}, STATS)
    assert [(each.low, each.rows) for each in found.calibration.bins] == [(0.2, 1), (0.9, 3)]
    assert found.calibration.error == pytest.approx((0.75 + 3 * (0.95 - 2 / 3)) / 4)
    assert found.confusion == {"a": {"a": 3, "b": 1}}
    assert found.agreement is found.unsupported_claims is None


def test_agreement_of_each_pair_beside_the_references():
    postings = english(4, seed=1)
    changes = [{"headline": "Night Nurse"}, {"category": "Office"}, {"phrase": ""}, {}]
    guesses = [echo(posting, **change) for posting, change in zip(postings, changes, strict=True)]
    rates = evaluate_predictions(postings, guesses, {}, STATS).agreement.rates
    assert {name: (rate.model, rate.reference) for name, rate in rates.items()} == {
        "all": (0.25, 1),
        "category_phrase": (0.5, 1),
        "category_headline": (0.5, 1),
        "phrase_headline": (0.5, 1),
    }


def test_agreement_with_two_outputs_and_two_categories_or_none():
    train = [replace(p, phrase=None) for p in TRAIN if p.categories != ("Care",)]
    guesses = [echo(train[0]), echo(train[1], category="Office")]
    rates = evaluate_predictions(
        train[:2], guesses, {}, TrainingSetStats.fit(train)
    ).agreement.rates
    assert list(rates) == ["all", "category_headline"]
    assert (rates["all"].model, rates["all"].reference) == (0.5, 1)
    assert (
        TrainingSetStats.fit([replace(posting, categories=()) for posting in TRAIN]).judge is None
    )


def test_the_judges_size_is_bounded(monkeypatch):
    monkeypatch.setattr(agreement, "_MAX_WEIGHTS", 90)
    assert agreement.Judge.fit(TRAIN).weights.shape == (30 + 1, 3)


def test_claims_and_form_beside_the_references():
    postings = [Posting(1, "A private body.", "Nurse"), Posting(2, "x", "Temp", company="Initech")]
    guesses = [Prediction(headline="Initech Nurse (Boston"), Prediction(error="The body is empty.")]
    found = evaluate_predictions(postings, guesses, {}, STATS, max_chars=10)
    claims, form = found.unsupported_claims, found.form["headline"].rates
    assert {
        k: (r.model, r.reference) for k, r in claims.rates.items() if r.model or r.reference
    } == {
        "any": (0.5, 0.5),
        "company": (0.5, 0),
        "place": (0.5, 0),
        "employment": (0, 0.5),
    }
    assert claims.strings["company"].model == {"Initech": 1}
    assert {name: rate.model for name, rate in form.items() if rate.model} == {
        "any": 1,
        "blank": 0.5,
        "over_limit": 0.5,
        "unclosed_bracket": 0.5,
    }
    assert "failed on 1 of these 2 rows" in found.warnings[0]
    assert "private" not in found.model_dump_json()
    assert (
        "over_limit"
        not in evaluate_predictions(postings, guesses, {}, STATS).form["headline"].rates
    )


def test_subsets_and_flags_are_scored_apart():
    old, new, other = english(3, seed=1)
    old = replace(old, company="ＡＣＭＥ", headline=TRAIN[0].headline.upper().replace(" ", "　 "))
    postings = [old, replace(new, company="Initech"), other]
    guesses = [echo(old), echo(new, category="Office", flags=["unfamiliar"]), echo(other)]
    baselines = {"fixed": [Prediction(category="Care")] * 3}
    exposure = Exposure(np.array([False, False, True]), np.array([False, True, False]))
    found = evaluate_predictions(postings, guesses, baselines, STATS, exposure=exposure)
    parts = found.subsets | found.flags
    assert {name: (part.rows, part.scores["accuracy"]) for name, part in parts.items()} == {
        "trained_on": (1, 1),
        "not_trained_on": (2, 0.5),
        "validated_on": (1, 0),
        "unseen": (1, 1),
        "seen_company": (1, 1),
        "unseen_company": (1, 0),
        "seen_headline": (1, 1),
        "unseen_headline": (2, 0.5),
        "unflagged": (2, 1),
        "flagged": (1, 0),
        "unfamiliar": (1, 0),
    }
    assert parts["unfamiliar"].share == pytest.approx(1 / 3)
    assert parts["unseen_company"].baselines["fixed"]["accuracy"] == 1
    assert "trained on 1 of these 3 rows" in found.warnings[0]


def test_the_worst_rows_come_first_and_right_ones_never():
    postings = english(3)
    guesses = [echo(postings[0], phrase="Data"), echo(postings[1]), echo(postings[2], category="?")]
    worst = evaluate_predictions(postings, guesses, {}, STATS).examples["lowest_scores"]
    assert [example.posting for example in worst] == [postings[2], postings[0]]


def test_the_training_sets_stats_survive_saving(tmp_path):
    loaded = load_stats(save_run(tmp_path, TRAIN, english(4, seed=1)))
    assert (loaded.companies, loaded.usage) == (STATS.companies, STATS.usage)
    assert loaded.headlines.tolist() == STATS.headlines.tolist()
    assert loaded.judge.categories(["Nurse", "ＤＲＩＶＥＲ"]) == ["Care", "Transport"]


def test_each_score_has_its_own_count():
    postings = [p if n < 5 else replace(p, categories=()) for n, p in enumerate(english(65, 1))]
    postings[0] = replace(postings[0], categories=("Office", "Care"), phrase=None)
    guesses = [echo(p, category="Care", confidence=0.5) for p in postings]
    found = evaluate_predictions(postings, guesses, {}, STATS)
    expected = {"accuracy": 4, "macro_f1": 4, "labels_micro_f1": 5, "phrase_rouge_l": 64}
    for counts in (found.counts, found.subsets["unseen_headline"].counts):
        assert counts.keys() == found.scores.keys()
        assert counts.items() >= (expected | {"headline_rouge_l": 65}).items()
    assert {metric: own.rows for metric, own in found.intervals.model.items()} == found.counts
    assert found.calibration.rows == 5


def test_categories_that_the_model_does_not_know_are_named_and_counted():
    postings = english(8, seed=1)
    postings[0] = replace(postings[0], categories=("Transport", "Zoo"))
    guesses = [echo(p, category="Office") for p in postings]
    found = evaluate_predictions(postings, guesses, {}, STATS, labels=["Office", "Care"])
    assert found.unknown_labels == {"Transport": 3, "Zoo": 1}
    (warning,) = found.warnings
    assert "3 of these 8 rows" in warning and "Transport (3), Zoo (1)." in warning


def test_a_rows_audit_does_not_depend_on_the_other_rows_languages():
    def claims(others):
        postings = [Posting(1, "経理を募集します。", "経理を募集"), *others]
        guesses = [Prediction(headline="渋谷で働く経理の"), *map(echo, others)]
        found = evaluate_predictions(postings, guesses, {}, STATS)
        example = next(e for e in found.examples["lowest_scores"] if e.posting is postings[0])
        return [finding.text for finding in example.findings], example.faults

    assert claims(english(9)) == claims(templated()[:9]) == (["渋谷"], ["breaks_off"])
