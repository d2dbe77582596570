import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.evaluation.metrics import overall, rouge_l_f, score
from jobmtl.schema import Posting, Prediction

titles = st.lists(st.sampled_from(["night", "nurse", "bus", "driver"]), min_size=1).map(" ".join)


def specificity(rows):
    postings = [Posting(1, "x", truth, categories=tuple(label)) for label, truth, _ in rows]
    return score(postings, [Prediction(headline=row[-1]) for row in rows])["headline_specificity"]


def test_one_pairs_rouge_by_hand():
    assert rouge_l_f(["a", "b", "c", "d"], ["a", "d"]) == pytest.approx(2 / 3)
    assert rouge_l_f(["a", "b"], ["b", "a"]) == 0.5
    assert rouge_l_f(["a"], []) == 0


def test_distractors_come_from_the_same_category():
    rows = [("a", "Night Nurse"), ("a", "School Nurse"), ("b", "Pilot"), ("b", "Driver")]
    assert specificity([(*row, row[1]) for row in rows]) == pytest.approx((0.5 + 0.5 + 1 + 1) / 4)


def test_another_postings_headline_scores_below_zero():
    assert specificity([("", "Pilot", "Driver"), ("", "Driver", "Pilot")]) == -1


@given(st.lists(st.tuples(st.sampled_from(["", *"abcd", "ab"]), titles), min_size=2), titles)
def test_a_constant_scores_zero(rows, constant):
    assert specificity([(*row, constant) for row in rows]) == pytest.approx(0)


def test_specificity_counts_in_the_overall_score():
    scores = {"headline_rouge_l": 0.5, "headline_content_rouge_l": 0.4, "headline_specificity": 0}
    assert overall(scores | {"accuracy": 1}) == pytest.approx((1 + 0.3) / 2)
