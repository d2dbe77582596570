import pytest

from jobmtl.spans.linear import fit_listwise, fit_logistic, merged, probability, score, score_each


def test_logistic_regression_finds_the_share_of_true_rows():
    rows = [({"bias": 1}, n % 4 == 0) for n in range(400)]
    assert probability(fit_logistic(rows, 0.01, {}), {"bias": 1}) == pytest.approx(0.25, abs=0.01)


def test_the_prior_holds_against_few_rows_and_fades_against_many():
    prior, prefers_b = {"a": 2.0, "unseen": 1.5}, [({"a": 1}, False), ({"b": 1}, True)]
    few, many = (fit_listwise([prefers_b] * count, 10, prior) for count in (2, 500))
    assert few["a"] > few["b"] and many["a"] < many["b"]
    assert few["unseen"] == many["unseen"] == 1.5


def test_lists_with_no_good_item_teach_nothing():
    assert fit_listwise([[({"a": 1}, False)], []], 1, {"a": 0.5}) == {"a": 0.5}


def test_items_in_shared_parts_score_as_their_merged_features_do():
    weights, shared = {"a": 2.0, "b": -1.0, "c": 0.5}, {"a": 1.0}
    items = [(shared, {"b": 3.0}), (shared, {"c": 1.0, "unseen": 1.0}), ({"a": 2.0}, {})]
    expected = [score(weights, merged(parts)) for parts in items]
    assert list(score_each(weights, items)) == expected == [-1.0, 2.5, 4.0]
    assert shared == {"a": 1.0}
