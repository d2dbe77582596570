from dataclasses import replace

import pytest

import jobmtl
from jobmtl.signals.trade import TradeWords
from jobmtl.text.tokenizer import Tokenizer
from tests.support import english, save_run, templated

TOKENIZER = Tokenizer("ja")
ENGINEERS = [p for p in templated() if p.categories == ("エンジニア",)]
OTHERS = [p for p in templated() if p.categories != ("エンジニア",)][:100]


def fit(rows):
    return TradeWords.fit(rows, lambda row: TOKENIZER.split(rows[row].body).keys, TOKENIZER)


def flagged_share(trade, bodies):
    return sum(trade.is_other_trade(TOKENIZER.split(body).keys) for body in bodies) / len(bodies)


def test_other_trades_in_the_boards_own_style_are_told_from_its_new_postings():
    trade = fit(ENGINEERS[:-40])
    assert flagged_share(trade, [p.body for p in ENGINEERS[-40:]]) <= 0.1
    assert flagged_share(trade, [p.body for p in OTHERS]) >= 0.5
    assert "エンジニア" in trade.weights and "募集" not in trade.weights


def test_a_few_postings_in_another_script_neither_set_the_limit_nor_are_judged():
    trade = fit([*ENGINEERS, *english(15)])
    assert trade.min_score > 0
    assert flagged_share(trade, [p.body for p in english(5, seed=1)]) == 0


def test_it_needs_enough_titles_but_no_companies():
    assert fit(ENGINEERS[:20]) is None
    assert fit([replace(p, headline=None, phrase=None) for p in ENGINEERS]) is None
    for company in (None, "One employer"):
        trade = fit([replace(p, company=company) for p in ENGINEERS])
        assert flagged_share(trade, [p.body for p in OTHERS]) >= 0.5


@pytest.mark.parametrize("is_on", [True, False])
def test_a_saved_model_flags_a_posting_of_known_words_that_names_none_of_its_jobs(tmp_path, is_on):
    rows = english(80)
    save_run(tmp_path / "run", rows, english(20, seed=1), {"decode.flag_other_trades": is_on})
    priest = rows[0].body.replace("data analyst", "shrine priest")
    own, other = jobmtl.load(tmp_path / "run").predict_many([rows[0].body, priest])
    assert "unfamiliar" not in own.flags and ("unfamiliar" in other.flags) == is_on
