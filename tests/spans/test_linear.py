import pytest

from jobmtl.spans.linear import fit_listwise, fit_logistic, probability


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
