from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.evaluation.baselines import Baselines, best_constant
from jobmtl.evaluation.metrics import RougeTokenizer, overall, score, score_rows
from jobmtl.schema import Posting, Prediction
from tests.support import corpus_of, english, tiny


def test_japanese_rouge_by_hand():
    # 営業/の/仕事/！ against 経理/の/仕事: two words in common, one of them a content word.
    scores = score([Posting(1, "です", "営業の仕事！")], [Prediction(headline="経理の仕事")])
    assert scores == pytest.approx(
        {
            "headline_rouge_l_precision": 2 / 3,
            "headline_rouge_l_recall": 2 / 4,
            "headline_rouge_l": 4 / 7,
            "headline_content_rouge_l": 1 / 2,
        }
    )


def test_english_rouge_ignores_case_and_marks_and_content_ignores_stop_words():
    scores = score([Posting(1, "x", phrase="HEAD OF SALES")], [Prediction(phrase="Head of Care!")])
    assert scores["phrase_rouge_l"] == pytest.approx(2 / 3)
    assert scores["phrase_content_rouge_l"] == pytest.approx(1 / 2)


def test_labels_by_hand_over_rows_that_have_one():
    truths, guesses = [("a",), ("a",), ("b",), (), ("a", "b")], "acbaa"
    postings = [Posting(1, "x", categories=labels) for labels in truths]
    scores = score(postings, [Prediction(category=label) for label in guesses])
    assert (scores["accuracy"], scores["macro_f1"]) == pytest.approx((2 / 3, (2 / 3 + 1) / 2))


def test_a_failed_row_scores_zero():
    predictions = [Prediction(headline="Nurse"), Prediction(error="no")]
    assert score([Posting(1, "x", "Nurse")] * 2, predictions)["headline_rouge_l"] == 0.5


def test_each_task_counts_alike_in_the_overall_score():
    scores = {
        "accuracy": 1,
        "macro_f1": 0,
        "headline_rouge_l": 0.4,
        "headline_content_rouge_l": 0.2,
    }
    assert overall(scores) == pytest.approx((1 + 0.3) / 2)


def test_the_best_constant_shares_most_with_the_rest():
    texts = ["Night Nurse", "Driver", "Nurse", "Head Nurse", "School Nurse"]
    assert best_constant(texts, RougeTokenizer("en")) == "Nurse"


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_baselines_with_any_number_of_labels(jobs):
    train = [posting for row, posting in enumerate(english(60)) if row % 3 < jobs]
    train[0] = replace(train[0], phrase=None)
    corpus = corpus_of(train, train[:jobs], tiny())
    rows = Baselines.fit(corpus.index).predict(corpus.valid)
    for row, posting in enumerate(train[:jobs]):
        assert rows["linear_classifier"][row].category == posting.categories[0]
        assert rows["nearest_posting"][row].headline == posting.headline
        assert rows["first_sentence"][row].headline == posting.body.split(".")[0] + "."
        assert posting.headline.startswith(rows["best_constant"][row].phrase)
    assert rows["nearest_posting"][0].phrase is not None
    assert len({guess.category for guess in rows["best_constant"]} - {None}) == 1


# Each with its ROUGE-L F by hand. In the last two, only the reference is plainly Japanese.
MIXED = [
    (Posting(1, "です", "営業の仕事！"), "経理の仕事", 4 / 7),
    (Posting(2, "Duties: ・selling", "Head of Sales"), "Head of Care!", 2 / 3),
    (Posting(3, "IT", "経理担当募集"), "経理募集", 4 / 5),
    (Posting(4, "We are hiring.", "営業の仕事"), "営業", 1 / 2),
]


@given(st.lists(st.sampled_from(MIXED), min_size=1))
def test_a_rows_score_does_not_depend_on_the_other_rows_languages(rows):
    postings, guesses, expected = zip(*rows, strict=True)
    found = score_rows(postings, [Prediction(headline=guess) for guess in guesses])
    assert found.values["headline_rouge_l"].tolist() == pytest.approx(expected)


def test_rows_in_another_language_do_not_make_a_headline_look_specific():
    postings = [MIXED[0][0], MIXED[1][0]] * 3
    assert (
        score(postings, [Prediction(headline=p.headline) for p in postings])["headline_specificity"]
        == 0
    )
