import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from jobmtl.evaluation.bootstrap import bootstrap
from jobmtl.evaluation.metrics import score_rows
from jobmtl.schema import Posting, Prediction


def category_scores(truths, guesses):
    postings = [Posting(1, "x", categories=tuple(truth.strip())) for truth in truths]
    return score_rows(postings, [Prediction(category=guess) for guess in guesses])


@pytest.mark.parametrize("at_once", [4_000_000, 3000])
def test_the_interval_of_an_accuracy_is_the_binomial_one(monkeypatch, at_once):
    monkeypatch.setattr("jobmtl.evaluation.bootstrap._WEIGHTS_AT_ONCE", at_once)
    rows = category_scores("a" * 400 + " " * 400, "a" * 320 + "b" * 480)
    interval = bootstrap(rows, {}).model["accuracy"]
    margin = 1.96 * (0.8 * 0.2 / 400) ** 0.5
    assert interval.value == 0.8
    assert (interval.low, interval.high) == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.005)
    assert bootstrap(rows, {}).model["accuracy"] == interval


def test_pairing_shows_a_lead_that_overlapping_intervals_hide():
    truths = "ab" * 100
    model, weaker = (
        category_scores(truths, truths[:right] + "c" * (200 - right)) for right in (110, 100)
    )
    result = bootstrap(model, {"weaker": weaker, "same": model})
    for metric in ("accuracy", "macro_f1"):
        assert result.model[metric].low < result.baselines["weaker"][metric].high
        assert result.differences["weaker"][metric].low > 0
        assert result.differences["same"][metric].model_dump() == {"value": 0, "low": 0, "high": 0}
    assert result.differences["weaker"]["accuracy"].value == pytest.approx(0.05)


@given(
    st.lists(st.tuples(st.sampled_from("abc "), st.sampled_from("abcd"), st.integers(0, 3))),
    st.sampled_from("abcd"),
)
def test_a_weighted_macro_f1_is_scikit_learns_on_the_repeated_rows(rows, guess):
    rows = [("a", guess, 1), *rows]
    truths, guesses, weights = zip(*rows, strict=True)
    means = category_scores(truths, guesses).weighted_means(np.array([weights], dtype=float))
    drawn = [row[:2] for row in rows for _ in range(row[2]) if row[0] != " "]
    truths, guesses = zip(*drawn, strict=True)
    expected = f1_score(truths, guesses, labels=sorted({*truths}), average="macro", zero_division=0)
    assert means["macro_f1"] == pytest.approx([expected])
