"""The linear and title classifiers, against scikit-learn and the dense formula."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from jobmtl.schema import Posting
from jobmtl.signals import svm
from jobmtl.signals.classifiers import LinearClassifier, TitleClassifier, log_softmax
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.text.hashing import HashedTokens


def index_of(categories):
    """Each row has three of each of its categories' five words, among common ones."""
    random = np.random.default_rng(0)
    bodies = [
        [f"{label}w{n}" for label in labels for n in random.permutation(5)[:3]]
        + [f"common{n}" for n in random.integers(30, size=8)]
        for labels in categories
    ]
    rows = [Posting(n, "", categories=tuple(labels)) for n, labels in enumerate(categories)]
    return TfIdfIndex.build(rows, lambda row: HashedTokens.of(bodies[row]))


def margins(index, labels, balanced=True):
    classifier = LinearClassifier.fit(index, list(labels), balanced)
    return np.array([classifier.margins(vector) for vector in index.vectors])


def reference(index, answers, balanced):
    matrix = index.tfidf.matrix(index.vectors)
    fitted = LinearSVC(class_weight="balanced" if balanced else None).fit(matrix, answers)
    return fitted.decision_function(matrix)


@pytest.mark.parametrize("balanced", [True, False])
def test_margins_are_those_of_liblinear(balanced):
    index = index_of(answers := list("aaaaaabbbc" * 6))
    expected = reference(index, answers, balanced)
    assert margins(index, "abc", balanced) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("rows", [["a", "a", "a", "b"], ["a", "ab", "a", "bc", "a"]])
def test_with_two_labels_or_several_a_row_each_is_a_binary_problem(balanced, rows):
    index, labels = index_of(rows * 10), sorted(set("".join(rows)))
    for label, found in zip(labels, margins(index, labels, balanced).T, strict=True):
        expected = reference(index, [label in row for row in rows * 10], balanced)
        assert found == pytest.approx(expected, abs=0.05)


def test_a_label_that_every_labelled_row_has_or_none_gets_only_a_bias():
    index = index_of(["a", "a", ""])
    assert margins(index, "az").tolist() == [[1, -1]] * 3
    assert margins(index, "").shape == (3, 0)


def test_sampled_negatives_and_pruned_weights_change_few_answers(monkeypatch):
    labels = [f"label{n}" for n in range(60)]
    index = index_of([[label] for label in labels] * 4)
    exact = margins(index, labels)
    monkeypatch.setattr(svm, "_NEGATIVES", 0)
    monkeypatch.setattr(svm, "_MIN_NEGATIVES", 0)
    monkeypatch.setattr(svm, "_MAX_WEIGHTS", 100 * len(labels))
    sampled = margins(index, labels)
    assert (sampled.argmax(axis=1) == exact.argmax(axis=1)).mean() > 0.98
    assert (sampled == margins(index, labels)).all()
    assert LinearClassifier.fit(index, labels, True).weights.nnz <= 101 * len(labels)


def test_the_title_classifier_is_smoothed_naive_bayes():
    titles = [({"nurse", "night"}, [0]), ({"nurse"}, [0, 1]), ({"cook"}, [1]), ({"night"}, [])]
    priors = np.array([2.5, 2.5, 1]) / 6
    counts = np.array([[1.5, 0.5, 0], [1, 0, 0]])  # of nurse and night
    ratios = np.log((counts / priors + 3) / (counts.sum(axis=1, keepdims=True) + 3))
    expected = log_softmax(np.log(priors) + np.array([ratios.sum(axis=0) / 2**0.4, np.zeros(3)]))
    found = TitleClassifier.fit(titles, 3).log_probabilities([{"nurse", "night", "new"}, {"new"}])
    assert found == pytest.approx(expected, abs=2e-3)
    assert found.dtype == np.float32
