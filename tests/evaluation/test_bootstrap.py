from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from jobmtl.data.duplicates import SketchCache
from jobmtl.evaluation.bootstrap import bootstrap
from jobmtl.evaluation.clusters import clusters_of
from jobmtl.evaluation.metrics import score_rows
from jobmtl.schema import Posting, Prediction
from tests.support import english


def category_scores(truths, guesses):
    postings = [Posting(1, "x", categories=tuple(truth.strip())) for truth in truths]
    return score_rows(postings, [Prediction(category=guess) for guess in guesses])


@pytest.mark.parametrize("at_once", [4_000_000, 3000])
def test_the_interval_of_an_accuracy_is_the_binomial_one(monkeypatch, at_once):
    monkeypatch.setattr("jobmtl.evaluation.bootstrap._WEIGHTS_AT_ONCE", at_once)
    rows = category_scores("a" * 400 + " " * 400, "a" * 320 + "b" * 480)
    interval = bootstrap(rows, {}, np.arange(800)).model["accuracy"]
    margin = 1.96 * (0.8 * 0.2 / 400) ** 0.5
    assert (interval.value, interval.rows, interval.clusters) == (0.8, 400, 400)
    assert (interval.low, interval.high) == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.005)
    assert bootstrap(rows, {}, np.arange(800)).model["accuracy"] == interval


def test_pairing_shows_a_lead_that_overlapping_intervals_hide():
    truths = "ab" * 100
    model, weaker = (
        category_scores(truths, truths[:right] + "c" * (200 - right)) for right in (110, 100)
    )
    result = bootstrap(model, {"weaker": weaker, "same": model}, np.arange(200))
    for metric in ("accuracy", "macro_f1"):
        assert result.model[metric].low < result.baselines["weaker"][metric].high
        assert result.differences["weaker"][metric].low > 0
        same = result.differences["same"][metric]
        assert (same.low, same.value, same.high) == pytest.approx((-0.018, 0, 0.018), abs=0.001)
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


def accuracy_interval(is_right, clusters):
    rows = category_scores("a" * len(is_right), ["a" if right else "b" for right in is_right])
    return bootstrap(rows, {}, np.array(clusters)).model["accuracy"]


def test_reposting_every_row_does_not_narrow_an_interval():
    once = accuracy_interval([n % 4 for n in range(40)], range(40))
    tenfold = accuracy_interval([n % 4 for n in range(400)], [n % 40 for n in range(400)])
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))
    assert (tenfold.rows, tenfold.clusters) == (400, 40)


@pytest.mark.parametrize("companies", [5, 8, 30])
def test_intervals_cover_the_truth_though_companies_are_few_and_differ(companies):
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):
        clusters = np.repeat(np.arange(companies), random.integers(5, 30, companies))
        is_right = random.random(len(clusters)) < random.beta(3, 2, companies)[clusters]
        interval = accuracy_interval(is_right, clusters)
        covered += interval.low <= 0.6 <= interval.high
    assert covered >= 90


@pytest.mark.parametrize("clusters", [[n % 4 for n in range(100)], [0] * 90 + [*range(1, 11)]])
def test_too_few_clusters_or_one_huge_one_give_no_interval(clusters):
    interval = accuracy_interval([n % 5 for n in range(100)], clusters)
    assert (interval.low, interval.value, interval.high) == (0, 0.8, 1)
    assert not interval.is_estimated


def test_a_perfect_score_on_thirty_rows_is_not_certain():
    interval = accuracy_interval([True] * 30, range(30))
    assert (interval.low, interval.high) == pytest.approx((0.884, 1), abs=0.001)


def test_companies_and_reposts_join_rows_into_clusters():
    names = ["Acme Inc.", "ＡＣＭＥ", "Initech", None, None]
    rows = [replace(p, company=name) for p, name in zip(english(5), names, strict=True)]
    rows.append(replace(rows[1], body=f"{rows[1].body} !", company="Agency"))
    clusters = clusters_of(rows, SketchCache()).tolist()
    assert [clusters.index(cluster) for cluster in clusters] == [0, 0, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("names", "known", "count"),
    [("a", "", 12), ("ab", "abc", 12), ("ab", "", 2), ("ab", "ac", 2), ("a", "abcdef", 1)],
)
def test_companies_count_unless_the_model_is_for_those_few_alone(names, known, count):
    rows = [replace(p, company=names[n % len(names)]) for n, p in enumerate(english(12))]
    assert len(set(clusters_of(rows, SketchCache(), frozenset(known)))) == count
