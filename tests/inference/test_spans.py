"""A small board's model, whose network can't write yet: spans, `quality` and `source`."""

import pytest

import jobmtl
from jobmtl.data.postings import read_postings
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting
from tests.support import save_run

BODY = """私たちは、町の書店向けの在庫管理サービス「タナモリ」を開発・運営しています。
全国の小さな書店の返品を減らすことを目指しています。
今回はiOSエンジニアを募集します。店員さんが使う棚卸しアプリの開発をお任せします。"""


def trained(folder, headline):
    rows = [
        Posting(row.id, row.body, headline(row), None, row.categories, row.company)
        for row in read_postings(SAMPLE_PATH).postings[:80]
    ]
    save_run(folder, rows[:70], rows[70:])
    return jobmtl.load(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("runs") / "small", lambda row: row.headline)


def test_a_board_with_no_phrases_gets_a_hook_and_the_right_job(model):
    result = model.predict(BODY)
    assert "iOSエンジニア" in result.headline and len(result.headline) > 20
    assert (result.source, result.phrase) == ("spans", None)
    assert result.quality > 0.5 and "needs_editing" not in result.flags
    assert model.review(BODY, result.headline).problems == []


def test_a_posting_with_nothing_to_quote_needs_editing(model):
    result = model.predict("エンジニアを募集します。")
    assert result.quality < 0.3 and "needs_editing" in result.flags


def test_a_posting_that_names_no_known_job_gets_no_guess(model):
    body = "山あいの古い天文台で、毎晩の星の観測記録を残しています。続けてくれる方を探しています。"
    result = model.predict(body)
    assert "スタッフ" in result.headline and "エンジニア" not in result.headline


def test_spans_obey_the_options(model):
    first = model.predict(BODY, candidates=3)
    assert len(first.candidates) == 3 and first.headline == model.predict(BODY).headline
    assert model.predict(BODY, avoid=first.candidates).headline not in first.candidates
    assert len(model.predict(BODY, max_chars=24).headline) <= 24
    fixed = model.predict(BODY, phrase="アプリ開発者")
    assert fixed.source == "spans" and "アプリ開発者" in fixed.headline


def test_a_board_of_plain_titles_gets_a_plain_title(tmp_path):
    result = trained(tmp_path / "run", lambda row: row.phrase).predict(BODY)
    assert result.headline == "iOSエンジニア" and "needs_editing" not in result.flags


def test_english_headlines_have_a_quality_too(english_run):
    result = jobmtl.load(english_run).predict("Acme seeks a night nurse. It is a busy ward.")
    assert 0 < result.quality < 1 and result.source in ("network", "retrieved")


def test_the_title_rankers_doubt_counts_against_a_small_boards_phrases(tmp_path):
    rows = [row for row in read_postings(SAMPLE_PATH).postings if row.categories == ("エンジニア",)]
    save_run(tmp_path / "run", rows[:60], rows[60:64], {"train.epochs": 4})
    model, bodies = jobmtl.load(tmp_path / "run"), [row.body for row in rows[64:114]]
    analyses = [model.auxiliary.spans.composer(body).analysis for body in bodies]

    def expected_true():
        pairs = zip(analyses, model.predict_many(bodies), strict=True)
        return sum(analysis.rank_title(result.phrase).probability for analysis, result in pairs)

    # The limit must hold whatever weight so few validation rows give the ranker.
    model.calibration.candidate_weights["phrase"]["title_preference"] = 0
    with_doubt = expected_true()
    # As in a model that was saved without this limit.
    model.calibration.min_title_preference = 0
    assert with_doubt > expected_true()
