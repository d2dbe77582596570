"""A board's style, from model-written headlines."""

import pytest

from jobmtl.spans.frames import Style, parts_of

TOPICS = [
    "物流の未来",
    "地域の医療",
    "町の書店",
    "学校の給食",
    "港の倉庫",
    "山の観光",
    "農家の経営",
]


def style_of(pattern, employers=TOPICS):
    return Style.learn([(pattern.format(t), who) for t, who in zip(TOPICS, employers, strict=True)])


@pytest.mark.parametrize(
    ("headline", "title", "after", "has_hook"),
    [
        ("看護師を支える営業職を募集！", "営業職", "を募集！", True),
        ("iOS/Androidエンジニア募集中", "iOS/Androidエンジニア", "募集中", False),
        ("地図アプリをつくるReact Nativeエンジニア", "React Nativeエンジニア", "", True),
    ],
)
def test_a_headline_is_cut_around_the_job_that_it_offers(headline, title, after, has_hook):
    assert parts_of(headline)[1:] == (title, after, has_hook)


def test_a_board_teaches_its_link_its_pause_and_its_ending():
    style = style_of("{}をリードするエンジニアWANTED！")
    assert (style.links, style.endings[0]) == (["をリードする"], "WANTED！")
    assert style_of("{}を変える｜エンジニア").pause == "｜"


def test_a_slash_in_a_title_is_no_pause_and_a_verb_after_de_is_no_link():
    assert style_of("{}を支えるiOS/Androidエンジニア").pause == Style().pause
    assert parts_of("地図をつくるReact Nativeエンジニア").before == "地図をつくる"
    assert style_of("{}の開発を少人数で担うエンジニア").links == []


def test_one_employers_wording_is_not_the_boards():
    style = style_of("{}をリードするエンジニアWANTED！", employers="a" * len(TOPICS))
    assert (style.links, style.endings) == ([], Style().endings)


def test_an_ending_that_says_something_is_not_learnt():
    assert style_of("{}を支えるエンジニア募集！年収800万円").endings == Style().endings


def test_titles_alone_and_news_are_told_from_headlines_with_hooks():
    kinds = [style_of(p) for p in ("{}を支える経理", "経理スタッフ", "{}が大きく変わる")]
    assert [(s.has_titles, s.has_hooks) for s in kinds] == [(1, 1), (1, 0), (0, 1)]
