"""`review`, and the `support` of predictions, through a trained model."""

import json
import re
from pathlib import Path

import pytest

import jobmtl
from jobmtl.errors import DataError
from tests.guards.test_claims import CASES
from tests.support import json_lines

LINES = ["名古屋で経理を募集します。", "月給２５万円～３０万円", "未経験の方は歓迎しておりません。"]
BODY = "".join(f"<p>{line}</p>" for line in LINES)


@pytest.fixture(scope="module")
def model(japanese_run):
    return jobmtl.load(japanese_run)


def problems(review):
    return [(problem.kind, problem.text) for problem in review.problems]


def test_a_true_headline_has_no_problem_and_points_into_the_callers_text(model):
    review = model.review(BODY, "月給25万円〜／名古屋の経理")
    assert review.problems == []
    assert [p.text for p in review.support] == [
        "名古屋で経理を募集します。",
        "月給２５万円～３０万円",
    ]
    assert all(BODY[p.start : p.end] == p.text for p in review.support)


def test_a_false_claim_is_named_with_the_postings_words_and_the_rest_is_supported(model):
    review = model.review(BODY, "未経験歓迎！名古屋の経理")
    assert problems(review) == [("false", "未経験歓迎")]
    assert "未経験の方は歓迎しておりません。" in review.problems[0].message
    assert [passage.text for passage in review.support] == ["名古屋で経理を募集します。"]


@pytest.mark.parametrize(
    ("headline", "options", "expected"),
    [
        ("【名古屋の経理", {}, [("broken", "【")]),
        ("名古屋の経理を", {}, [("broken", "を")]),
        ("！！", {}, [("broken", "!!")]),
        ("経理の女性スタッフ", {}, [("sex_or_age", "女性スタッフ")]),
        ("経理を募集★", {"board": "wantedly"}, [("board", "★")]),
        ("名古屋の経理", {"board": "indeed"}, [("board", "名古屋")]),
        ("名古屋の経理", {"max_chars": 4}, [("board", "経理")]),
        ("トヨタの経理", {}, [("false", "トヨタ")]),
        ("トヨタの経理", {"company": "トヨタ"}, []),
        # Unusual for this board, which ranks its own candidates by that, but not wrong.
        ("経理の仕事が好きな経理の方へ！", {}, []),
    ],
)
def test_each_kind_of_problem(model, headline, options, expected):
    assert problems(model.review(BODY, headline, **options)) == expected


@pytest.mark.parametrize(
    ("body", "headline", "options", "field"),
    [
        ("!!!", "経理", {}, "body"),
        (BODY, " ", {}, "headline"),
        (BODY, "\u200b", {}, "headline"),
        (BODY, None, {}, "headline"),
        (BODY, "あ" * 501, {}, "headline"),
        (BODY, "経理", {"board": "nowhere"}, "board"),
        (BODY, "経理", {"candidates": 2}, "candidates"),
    ],
)
def test_bad_input_names_its_field(model, body, headline, options, field):
    with pytest.raises(DataError) as refused:
        model.review(body, headline, **options)
    assert refused.value.field == field


@pytest.mark.parametrize("run", ["japanese_run", "english_run"])
def test_any_model_reviews_both_languages(run, request):
    model = jobmtl.load(request.getfixturevalue(run))
    for label, least in {"true": 0.95, "false": 0.95}.items():
        reviews = [model.review(c["body"], headline) for c in CASES for headline in c[label]]
        right = [bool(review.problems) == (label == "false") for review in reviews]
        assert sum(right) >= least * len(right)


def test_no_output_states_what_a_posting_denies_and_each_passes_review(model):
    results = model.predict_many([case["body"] for case in CASES], candidates=3)
    for case, result in zip(CASES, results, strict=True):
        for text in [result.phrase, *result.candidates]:
            assert not any(re.search(never, text) for never in case["never"]), text
        assert "false" not in dict(problems(model.review(case["body"], result.headline)))
        assert all(case["body"][p.start : p.end] == p.text for p in result.support)
    assert sum(bool(result.support) for result in results) > len(results) / 2


def test_candidates_never_changes_the_chosen_outputs(model):
    bodies = [case["body"] for case in CASES[::3]]

    def chosen(candidates):
        results = model.predict_many(bodies, candidates=candidates)
        return [(r.category, r.phrase, r.headline, r.candidates[0], r.flags) for r in results]

    assert chosen(1) == chosen(2) == chosen(4)


def test_the_command_reviews_a_text_or_each_row_of_a_file(japanese_run, jobmtl, tmp_path):
    (one,) = json_lines(
        jobmtl("review", japanese_run, "--text", BODY, "--headline", "大阪の経理").out
    )
    assert [problem["text"] for problem in one["problems"]] == ["大阪"]

    rows = [{"body": BODY, "headline": text} for text in ("名古屋の経理", "大阪の経理", "")]
    rows.append({"body": BODY, "headline": "トヨタの経理", "company": "トヨタ"})
    Path(file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = jobmtl("review", japanese_run, file)
    outcomes = [(len(row["problems"]), bool(row["error"])) for row in json_lines(result.out)]
    assert outcomes == [(0, False), (1, False), (0, True), (0, False)]
    assert "1 of 4 headlines have a problem. 1 couldn't be reviewed" in result.err
    for suffix in ("csv", "xlsx", "parquet"):
        assert jobmtl("review", japanese_run, file, "--out", tmp_path / f"out.{suffix}").code == 0
    assert "false 大阪 The posting doesn't state" in (tmp_path / "out.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("arguments", [[], ["--text", "経理"], ["in.csv", "--headline", "経理"]])
def test_the_command_needs_a_file_or_both_texts(japanese_run, jobmtl, arguments):
    result = jobmtl("review", japanese_run, *arguments)
    assert result.code == 1 and "both --text and --headline" in result.err
