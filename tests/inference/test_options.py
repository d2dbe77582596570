"""What an editor may ask for, on a small model of the templated postings."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jobmtl
from jobmtl.errors import DataError
from tests.support import json_lines, templated

NEW = [posting for posting in templated()[600:] if posting.phrase and posting.headline]
BODIES = [posting.body for posting in NEW[:30]]


@pytest.fixture(scope="module")
def model(japanese_run):
    return jobmtl.load(japanese_run)


@settings(max_examples=25)
@given(st.integers(1, 40), st.sampled_from(BODIES))
def test_every_candidate_fits_the_limit_and_is_whole(model, limit, body):
    result = model.predict(body, max_chars=limit, candidates=2)
    for headline in result.candidates:
        assert 0 < len(headline) <= limit
        assert headline.count("【") == headline.count("】")
        assert not re.search("[をのでと／]$", headline) or "rough_wording" in result.flags


def test_a_tight_limit_keeps_the_jobs_name(model):
    for result in model.predict_many(BODIES, max_chars=18):
        assert result.phrase in result.headline or len(result.phrase) > 18 or result.flags


def test_candidates_start_with_the_headline_and_differ_in_words(model):
    results = model.predict_many(BODIES, candidates=3)
    assert sum(len(result.candidates) == 3 for result in results) >= 0.9 * len(results)
    for result in results:
        assert result.candidates[0] == result.headline
        words = [set(filter(str.isalnum, model.tokenizer.split(c).keys)) for c in result.candidates]
        assert all(ours != theirs for ours, theirs in combinations(words, 2))


def test_an_avoided_headline_is_never_given_however_it_is_spelled(model):
    used = []
    for _ in range(6):
        result = model.predict(BODIES[0], avoid=[f" {text}！！" for text in used])
        assert result.headline.rstrip("！") not in used
        # A small model runs out of ways to name the job, and must then say so.
        assert result.phrase in result.headline or (
            len(used) > 2 and "disagreement" in result.flags
        )
        used.append(result.headline.rstrip("！"))


def test_a_board_applies_its_limit_and_its_wording(model):
    forbidden = re.compile("[【】]|年収|月給|時給")
    unruled = zip(BODIES, model.predict_many(BODIES, candidates=4), strict=True)
    tempting = [body for body, result in unruled if any(map(forbidden.search, result.candidates))]
    assert tempting
    for result in model.predict_many(tempting, board="Wantedly", candidates=4):
        assert all(len(text) <= 37 and not forbidden.search(text) for text in result.candidates)


def test_users_add_boards_as_files(model, tmp_path, monkeypatch):
    monkeypatch.setenv("JOBMTL_BOARDS", str(tmp_path))
    (tmp_path / "ours.yaml").write_text("headline_chars: 20\nforbidden: [を募集]", encoding="utf-8")
    (tmp_path / "broken.yaml").write_text("forbidden: ['(']")
    for result in model.predict_many(BODIES, board="ours", max_chars=30):
        assert len(result.headline) <= 20 and "を募集" not in result.headline
    with pytest.raises(DataError, match=r"broken\.yaml"):
        model.predict(BODIES[0], board="broken")


def test_the_other_outputs_follow_a_fixed_phrase(model):
    bodies = [posting.body for posting in NEW if posting.categories == ("エンジニア",)][:8]
    for phrase, category in [("データ基盤エンジニア", "エンジニア"), ("薬剤師", "医療・福祉")]:
        for result in model.predict_many(bodies, phrase=phrase):
            assert (result.phrase, result.category) == (phrase, category)
            assert phrase in result.headline


def test_the_other_outputs_follow_a_fixed_category_or_are_flagged(model):
    both = "看護師と経理を募集します。病棟での看護、月次決算と請求書の処理をお任せします。"
    for category, job in [("医療・福祉", "看護"), ("事務・管理", "経理")]:
        result = model.predict(both, category=category)
        assert result.category == category and job in result.phrase and job in result.headline
    assert "disagreement" in model.predict("薬剤師を募集します。", category="デザイナー").flags


def test_a_company_that_the_posting_lacks_may_be_named(english_run):
    model, body = jobmtl.load(english_run), "seeks a bus driver. do apply."
    assert model.predict(body, company="Zorvex").headline == "Bus Driver at Zorvex"
    assert [passage.text for passage in model.predict(body, company="Zorvex").passages] == [body]


@pytest.mark.parametrize(("job", "limiting"), [("営業", "営業マン"), ("看護師", "看護婦")])
def test_wording_that_limits_sex_or_age_is_avoided_and_flagged_if_it_stays(model, job, limiting):
    bodies = [p.body.replace(job, limiting) + "20代歓迎。" for p in NEW if job in p.phrase][:8]
    for result in model.predict_many(bodies, candidates=3):
        assert not re.search(f"{limiting}|20代", " ".join([result.phrase, *result.candidates]))
    assert "sex_or_age" in model.predict(bodies[0], phrase=limiting).flags


def test_nothing_is_claimed_that_the_posting_lacks_and_nothing_is_blank(model):
    facts = "リモート|未経験|フレックス|残業|土日|東京|大阪|札幌|福岡|仙台|[0-9]+"
    postings = [
        replace(p, body=re.sub(facts, "", p.body)) for p in NEW if re.search(facts, p.headline)
    ]
    for result in model.predict_many((p.body for p in postings[:60]), candidates=2):
        assert result.headline and not re.search(facts, " ".join(result.candidates))


def test_passages_point_into_the_callers_own_text(model):
    body = "\ufeff \r\n" + BODIES[0].replace("。", "。\u200b\r\n").replace("で", "て\u3099")
    (passage,) = model.predict(body).passages
    assert passage.text == body[passage.start : passage.end]
    assert passage.text.strip("\u200b") == body.strip("\ufeff\u200b \r\n")


def test_text_unlike_the_training_rows_is_flagged_and_most_postings_are_not(model):
    for body in ["今日は晴れ。午後から雨が降るでしょう。", "We are hiring an accountant.", "経理"]:
        assert "unfamiliar" in model.predict(body).flags
    assert sum("unfamiliar" in result.flags for result in model.predict_many(BODIES)) <= 1


def test_categories_are_probabilities_likeliest_first(model):
    for result in model.predict_many([*BODIES[:5], "仕事です"]):
        labels, shares = zip(*((c.label, c.probability) for c in result.categories), strict=True)
        assert (labels[0], shares[0]) == (result.category, result.confidence)
        assert list(shares) == sorted(shares, reverse=True) and sum(shares) <= 1.001
    assert result.confidence < 0.5 and "low_confidence" in result.flags


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_char": 9}, "Did you mean max_chars"),
        ({"max_chars": 0}, "max_chars: "),
        ({"candidates": 11}, "candidates: "),
        ({"avoid": "営業を募集"}, "avoid: "),
        ({"board": "../presets/paper"}, "no board named"),
        ({"category": "営業部"}, "Did you mean 営業"),
    ],
)
def test_a_wrong_option_is_named(model, options, message):
    for call, bodies in [(model.predict, BODIES[0]), (model.predict_many, BODIES)]:
        with pytest.raises(DataError, match=message):
            call(bodies, **options)


def test_the_command_takes_the_librarys_options(jobmtl, japanese_run, model):
    flags = ["--candidates", 2, "--max-chars", 20, "--board", "wantedly", "--avoid", "営業"]
    (row,) = json_lines(jobmtl("predict", japanese_run, "--text", BODIES[0], *flags).out)
    ours = model.predict(BODIES[0], candidates=2, max_chars=20, board="wantedly", avoid=["営業"])
    assert row == {"id": 1} | ours.model_dump()
