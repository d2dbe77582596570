"""True headlines that look like false ones. The postings are model-written."""

import pytest

from tests.guards.test_claims import reasons


@pytest.mark.parametrize(
    ("headline", "supporting", "lacking"),
    [
        ("夜勤あり", "夜勤が簡単だとは言えません", "夜勤があるとは言えません"),
        ("在宅勤務あり", "在宅勤務が快適だとは言えません", "在宅勤務が可能だとは言えません"),
        ("研修あり", "研修終了時に配属を決めます", "研修は終了しました"),
        (
            "溶接未経験の方も歓迎",
            "未経験歓迎。溶接はやったことがない、で構いません",
            "未経験歓迎。溶接はありません",
        ),
    ],
)
def test_a_negation_denies_only_its_own_predicate(headline, supporting, lacking):
    assert not reasons(headline, supporting)
    assert reasons(headline, lacking)


@pytest.mark.parametrize(
    ("true", "false", "body"),
    [
        ("経験を活かす仕事", "経験必須", "経験は問いません。販売の経験を生かす場面もあります"),
        ("経験を活かす仕事", "経験者のみ", "経験は問いません。販売の経験を生かす場面もあります"),
        (
            "経験を活かす仕事",
            "経験を活かす方のみ",
            "経験は問いません。販売の経験を生かす場面もあります",
        ),
    ],
)
def test_experience_may_be_of_use_without_being_required(true, false, body):
    assert not reasons(true, body)
    assert reasons(false, body)


@pytest.mark.parametrize(
    ("headline", "supporting", "lacking"),
    [
        ("総額3億円を資金調達", "春に総額3億円の資金調達を終えた", "春に総額3億円の賞与を配った"),
        ("週休2日", "毎週2日のお休みがあります", "毎週2日の勤務です"),
        ("週休2日", "毎週2日のお休みがあります", "月に2日のお休みがあります"),
        ("週休2日", "毎週2日のお休みがあります", "隔週2日のお休みです"),
        ("週休2日", "毎週2日のお休みがあります", "毎週2日のお休みはありません"),
        ("文理不問", "文系・理系は不問です", "理系の方に限ります"),
    ],
)
def test_a_fact_may_be_spelt_another_way(headline, supporting, lacking):
    assert not reasons(headline, supporting)
    assert reasons(headline, lacking)


@pytest.mark.parametrize(
    ("true", "false", "body"),
    [
        ("生徒を作文名人に！講師募集", "作文名人を募集", "講師を募集します。作文名人が育つ塾です"),
        (
            "イチオシの研修で伸びる経理募集",
            "イチオシで働く経理募集",
            "経理を募集します。イチオシの研修があります",
        ),
    ],
)
def test_praise_is_no_job_and_a_means_is_no_workplace(true, false, body):
    assert not reasons(true, body)
    assert reasons(false, body)


def test_a_person_whom_the_posting_wants_to_welcome_is_on_offer():
    headline, opening = "デザイナー募集", "営業を募集します。"
    body = opening + "新しい店を一緒に考えてくださるデザイナーの方を"
    assert not reasons(headline, body + "迎えたいです")
    assert reasons(headline, body + "取材します")


def test_a_headline_may_share_its_postings_denial():
    body = "経理を募集します。普通科の経理で終わりたくない。"
    assert not reasons("普通科の経理で終わりたくない方を募集", body)
    assert reasons("町工場の経理・残業なし", "経理を募集します。残業なし。町工場ではありません")


def test_experience_that_is_of_no_use_is_refused():
    assert reasons("経験を活かす仕事", "経験を積む職場です。販売の経験は活かせません")
