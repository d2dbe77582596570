import pytest

from jobmtl.guards.form import FormRules
from jobmtl.text.tokenizer import Tokenizer

JAPANESE = Tokenizer("ja")


def form_of(*headlines):
    return FormRules.learn([JAPANESE.split(text).keys for text in headlines], chars=100)


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        ("stutter", "営業営業を募集"),
        ("stutter", "経理の経理を募集"),
        ("loose_end", "渋谷で働く営業に行っ"),
        ("label_alone", "【急募】"),
        ("never_opened", "営業）を募集"),
        ("repeat", "Uターン・Iターン"),
        ("bracket", "【急募 営業"),
        ("bracket", "「営業】を募集"),
        ("bracket", "【】営業"),
    ],
)
def test_a_rule_is_strict_unless_real_headlines_often_break_it(rule, broken):
    tidy = ["【東京】営業を募集"] * 99
    form = form_of(*tidy, broken)
    assert rule in form.strict and rule in dict(form.faults(JAPANESE.split(broken).keys))
    assert rule not in form_of(*tidy, *[broken] * 9).strict


def test_a_particle_may_end_a_headline_if_real_ones_often_do():
    assert "を" in form_of(*["営業を募集"] * 20).never_last
    assert "を" not in form_of(*["営業を募集", "あなたに挑戦を"] * 10).never_last


@pytest.mark.parametrize("headline", ["営業／月給25万円から", "営業／週3日〜"])
def test_an_open_range_may_end_a_headline(headline):
    assert not list(form_of(*["営業を募集"] * 20).faults(JAPANESE.split(headline).keys))
