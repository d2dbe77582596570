"""What the shipped starter makes of model-written postings that it never saw."""

import gc

import pytest

from jobmtl.config import load_config
from jobmtl.data.postings import read_postings
from jobmtl.data.splits import split
from jobmtl.demo import POSTING
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting
from jobmtl.spans.fitting import fit_span_model
from jobmtl.spans.starter import starter
from starter import build

COMPANY = "私たちは、町の書店向けの在庫管理サービス「タナモリ」を開発・運営しています。\n"


def best_title(body, model=None):
    return (model or starter().jobs).composer(body).analysis.titles[0]


def best_headline(body, max_chars=None):
    composer = starter().jobs.composer(body)
    return next(composer.headlines(composer.analysis.titles[:1], max_chars))


@pytest.fixture(scope="module")
def held_out():
    splits = split(read_postings(SAMPLE_PATH).postings, load_config("default").data)
    return splits.valid + splits.test


@pytest.mark.parametrize(
    ("job", "title"),
    [
        ("今回は経理を募集します。エンジニアやデザイナーと同じ部屋で働きます。", "経理"),
        ("iOSアプリの開発をお任せします。\n【必須】\n・Swiftでの開発経験", "iOSエンジニア"),
        ("今回はRuby on Railsエンジニアを募集します。", "Ruby on Railsエンジニア"),
        ("看護師として、採血と点滴をお願いします。営業が同行します。", "看護師"),
        (
            "今回はエンジニアの長期インターンを募集します。学年不問、授業との両立可。",
            "エンジニアインターン",
        ),
        (
            "エンジニアを募集します。正社員、実務経験3年以上。インターン出身の社員もいます。",
            "エンジニア",
        ),
    ],
)
def test_the_title_is_the_job_on_offer_named_or_not(job, title):
    assert best_title(COMPANY + job).text == title


def test_a_job_of_two_platforms_gets_a_title_that_is_true_of_both():
    body = COMPANY + "iOSとAndroidのアプリ開発をお任せします。\n【必須】\n・SwiftかKotlinの経験"
    assert best_title(body).text in ("アプリエンジニア", "エンジニア")


def test_a_headline_quotes_the_product_and_names_the_job():
    text, quality = best_headline(COMPANY + "今回はiOSエンジニアを募集します。")
    assert "在庫管理サービス" in text and "iOSエンジニア" in text and 0.5 < quality < 1


@pytest.mark.parametrize("limit", [20, 26, 32])
def test_a_headline_is_composed_to_fit(limit):
    assert len(best_headline(COMPANY + "今回は経理を募集します。", limit).text) <= limit


def test_most_held_out_titles_share_their_job_with_the_writers(held_out):
    # This fails if a feature is renamed and `make starter` isn't run.
    found = [best_title(row.body).text[-2:] in row.phrase for row in held_out]
    assert sum(found) > 0.55 * len(found)


def test_the_starter_has_weights_for_the_features_that_the_code_makes(held_out):
    model = starter().jobs
    hooks = [ranked for row in held_out[:10] for ranked in model.composer(row.body).analysis.hooks]
    names = [name for hook in hooks for name, value in hook.features.items() if value]
    assert sum(name in model.rankers.hooks for name in names) > 0.75 * len(names)


def test_the_demos_held_out_rows_and_its_example_teach_the_starter_nothing(held_out):
    texts = read_postings(build.FOLDER / "texts.jsonl").postings
    assert {labels.id for labels in build.read_labels()}.isdisjoint(row.id for row in held_out)
    assert {row.body for row in texts}.isdisjoint([POSTING, *(row.body for row in held_out)])
    assert POSTING[:12] not in SAMPLE_PATH.read_text(encoding="utf-8")


def test_a_starter_is_fitted_from_the_repositorys_labels(monkeypatch):
    labels = build.read_labels()
    few = [
        x
        for kind in ("posting", "article", "english")
        for x in [y for y in labels if y.kind == kind][-8:]
    ]
    monkeypatch.setattr(build, "read_labels", lambda: few)
    built = build.build()
    assert built.jobs.rankers.true_titles and built.articles.quality.sound
    assert built.candidates["ja"].sound and built.candidates["en"].sound


def test_a_boards_rows_teach_its_own_title():
    def row(number):
        body = f"{COMPANY}{number}号店で、接客をお任せします。ブックコンシェルの仕事です。"
        return Posting(
            number,
            body,
            "書店を支えるブックコンシェル募集",
            "ブックコンシェル",
            company=f"書店{number}",
        )

    new = row(99).body
    assert best_title(new).text != "ブックコンシェル"
    assert best_title(new, fit_span_model(list(map(row, range(40))))).text == "ブックコンシェル"


def test_labelled_hooks_teach_which_span_to_quote():
    def body(number):
        return f"{COMPANY}海の見える{number}階のオフィスがあります。今回は経理を募集します。"

    def chance_of_office(hooks):
        rows = [
            Posting(n, body(n), "在庫管理サービスの経理募集", company=f"書店{n}", hooks=hooks(n))
            for n in range(40)
        ]
        ranked = fit_span_model(rows).composer(body(99)).analysis.hooks
        return max(r.log_prob for r in ranked if "オフィス" in r.hook.text)

    assert chance_of_office(lambda n: (f"海の見える{n}階のオフィス",)) > chance_of_office(
        lambda n: ()
    )


def test_a_title_does_not_repeat_its_hook():
    body = "様々な業界のアプリ開発を行う会社です。お客様の課題を技術で解決しています。"
    composer = starter().jobs.composer(f"{body}アプリ開発エンジニアを募集します。")
    title = composer.analysis.rank_title("アプリ開発エンジニア")
    assert next(composer.headlines([title], None)).text.count("アプリ開発") == 1


@pytest.mark.parametrize("title", ["小学生コーチ", "留学生アドバイザー"])
def test_a_title_keeps_a_word_that_only_contains_student(title):
    assert best_title(f"{COMPANY}今回は{title}を募集します。正社員です。").text == title


def test_a_body_of_only_an_address_can_be_learnt_from_and_composed_for():
    model = fit_span_model([Posting(1, "https://example.com/job", "書店を支える経理募集")])
    composer = model.composer("https://example.com/job")
    assert list(composer.headlines(composer.analysis.titles, None)) == []


def test_fitting_leaves_the_garbage_collector_running():
    fit_span_model([Posting(1, COMPANY, "書店を支える経理募集")])
    assert gc.isenabled()
