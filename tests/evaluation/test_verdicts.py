from dataclasses import replace

import numpy as np
import pytest

from jobmtl.config.tree import ScoreConfig
from jobmtl.evaluation.evaluate import evaluate_predictions
from jobmtl.evaluation.exposure import Exposure
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.evaluation.verdicts import Verdict, why_unearned, why_unfit
from jobmtl.schema import TASKS, Prediction
from tests.support import english

POSTINGS = english(90)


def right_on(count):
    return [
        Prediction(category=p.categories[0] if n < count else "?") for n, p in enumerate(POSTINGS)
    ]


def judged(right, postings=POSTINGS, trained=0, validated=0):
    """Against a baseline that is right on the first 60 rows, and a constant."""
    rows = np.arange(90)
    exposure = Exposure(rows < trained, (rows >= trained) & (rows < trained + validated))
    baselines = {"best_constant": [Prediction(category="Care")] * 90, "strong": right_on(60)}
    return evaluate_predictions(
        postings, right_on(right), baselines, TrainingSetStats(), exposure=exposure
    )


@pytest.mark.parametrize(
    ("right", "outcome", "beats_constant"),
    [(75, "ahead", True), (61, "not_distinguishable", True), (33, "behind", False)],
)
def test_an_output_is_judged_against_its_best_baseline(right, outcome, beats_constant):
    verdict = judged(right).verdicts["category"]
    assert (verdict.outcome, verdict.beats_constant) == (outcome, beats_constant)
    assert (verdict.baseline, verdict.rows, verdict.lead) == (
        "strong",
        90,
        pytest.approx((right - 60) / 90),
    )


@pytest.mark.parametrize(
    ("trained", "validated", "rows", "is_optimistic"),
    [(20, 0, 70, False), (20, 30, 40, False), (0, 90, 90, True), (10, 70, 80, True)],
)
def test_a_verdict_uses_the_fairest_rows_that_are_enough(trained, validated, rows, is_optimistic):
    verdict = judged(90, trained=trained, validated=validated).verdicts["category"]
    assert (verdict.rows, verdict.is_optimistic) == (rows, is_optimistic)


@pytest.mark.parametrize("trained", [61, 90])
def test_a_lead_on_few_new_rows_tells_nothing(trained):
    verdict = judged(90, trained=trained).verdicts["category"]
    assert (verdict.outcome, verdict.rows) == ("too_few_rows", 90 - trained)


def test_a_lead_on_three_companies_tells_nothing():
    found = judged(90, [replace(p, company="abc"[n % 3]) for n, p in enumerate(POSTINGS)])
    assert found.verdicts["category"].outcome == "too_few_rows"
    assert "too few companies" in found.warnings[0]


AHEAD = Verdict(outcome="ahead", metric="accuracy", score=0.9, beats_constant=True)
LEVEL = AHEAD.model_copy(update={"outcome": "not_distinguishable"})
CHANCE = LEVEL.model_copy(update={"beats_constant": False})


@pytest.mark.parametrize(
    ("verdicts", "is_fit", "reason"),
    [
        ([LEVEL, AHEAD], True, None),
        ([LEVEL, CHANCE], True, "no output is shown to be ahead"),
        ([CHANCE], False, "constant answer"),
        ([], False, "constant answer"),
        ([CHANCE.model_copy(update={"score": 0}), AHEAD], False, "scores 0 on its category"),
        ([AHEAD, LEVEL.model_copy(update={"outcome": "behind"})], False, "baseline on its phrase"),
        ([AHEAD, Verdict(outcome="too_few_rows", metric="")], False, "measure its phrase"),
        # The headline has no weight here.
        ([AHEAD, AHEAD, Verdict(outcome="too_few_rows", metric="")], True, None),
    ],
)
def test_promotion_is_earned_by_a_lead_and_no_fault(verdicts, is_fit, reason):
    arguments = dict(zip(TASKS, verdicts, strict=False)), ScoreConfig(headline=0)
    assert (why_unfit(*arguments) is None) == is_fit
    assert (
        why_unearned(*arguments) is None if reason is None else reason in why_unearned(*arguments)
    )
