import pytest

from jobmtl.signals.ngrams import BigramFluency, commonest_templates
from jobmtl.text.tokenizer import Tokenizer

split = Tokenizer("ja").split
PAST = ["未経験歓迎！営業を募集", "リモートで働く経理を募集！", "経理に挑戦"] * 40
POSTING = split("Ruby on Railsエンジニアと運転手を募集。勤務は町の書店です。")


def disfluency(headline):
    fluency = BigramFluency([split(text).keys for text in PAST], japanese=True)
    return fluency.disfluency(split(headline).keys, POSTING)


@pytest.mark.parametrize(
    "headline",
    [
        "Ruby on Railsエンジニアを募集！",
        "未経験歓迎！運転手に挑戦",
        "町で働く営業を募集",
        "書店営業を募集",
    ],
)
def test_whole_words_in_new_company_read_well(headline):
    assert disfluency(headline) < 1


@pytest.mark.parametrize(
    "headline",
    ["Ruby onを募集", "手を募集", "未勤務で働く営業", "経理を働く営業", "営業を募集！、経理"],
)
def test_a_fragment_or_a_pair_that_no_writer_joins_is_odd(headline):
    assert disfluency(headline) >= 1


def test_a_template_is_what_several_jobs_share():
    rows = [
        ("営業を募集", "営業"),
        ("東京で経理を募集", "経理"),
        ("調剤の薬剤師", "薬剤師"),
        ("募集", ""),
    ]
    templates = commonest_templates((split(a).keys, split(b).keys) for a, b in rows)
    assert templates == [((), ("を", "募集"))]
