import pytest

from jobmtl.guards.claims import SourceSupport, company_key
from jobmtl.guards.form import FormRules
from jobmtl.guards.free_words import TrainingOutput, free_words
from jobmtl.text.tokenizer import KANA, Tokenizer

JAPANESE, ENGLISH = Tokenizer("ja"), Tokenizer("en")
COMPANIES = {company_key("株式会社空色デザイン"), company_key("Blue Sky, Inc.")}


def unbacked(headline, body):
    tokenizer = JAPANESE if KANA.search(body) else ENGLISH
    return SourceSupport(tokenizer.split(body), COMPANIES).unsupported(
        tokenizer.split(headline).keys
    )


@pytest.mark.parametrize(
    ("headline", "supporting", "lacking"),
    [
        ("週3日から働ける", "週３日からの勤務です", "週5日の勤務で、3名を採用。研修は3日です"),
        ("年収500万円", "年収500万円からです", "年収400万円で、売上は500万円です"),
        ("時給1,500円", "時給1500円です", "時給1,200円で、500円の手当です"),
        ("300〜500万円", "300～500万円です", "300万円、または500万円です"),
        ("経験3年以上", "経験3年以上の方", "経験3年以下の方"),
        ("業界No.1の営業", "業界No.1の会社です", "No.2の会社で、1名の募集です"),
        ("未経験歓迎", "未経験の方も大歓迎です", "経験者は歓迎、未経験は応相談です"),
        ("学歴不問", "学歴は不問です", "学歴は大卒。年齢不問です"),
        ("リモートの仕事", "リモート勤務もできます", "リモート勤務はできません"),
        ("残業なし", "残業はなしです", "残業あり、転勤は当面の間は原則なしです"),
        ("正社員の募集", "正社員として採用します", "正しく働く社員を採用します"),
        ("空色デザインで働く", "空色デザインの求人です", "空色のロゴをデザインします"),
        ("Remote Analyst", "This role is remote.", "This role is not remote."),
        ("Part-Time Clerk", "A part time job.", "Take part; be on time."),
        ("Analyst Level 2", "An analyst, level 2.", "An analyst, level 3, with 2 reports."),
        ("Nurse Level 2", "Nurse level 2, 3 sites.", "Nurse level 2.3, at sites."),
        ("Level 2.3 sites", "At level 2.3 sites.", "Nurse level 2. 3 sites."),
        ("Level 23 sites", "At level 23 sites.", "Nurse level 2, 3 sites."),
        ("Pays $45,000", "It pays $45, 000", "It pays $45. 000 is the code."),
        ("レベル2.3の経理", "レベル2.3の経理です", "レベル2. 3の経理です"),
        ("Clerk at Blue Sky", "Join Blue Sky.", "The sky is blue."),
    ],
)
def test_a_claim_needs_more_than_its_words_to_be_in_the_posting(headline, supporting, lacking):
    assert unbacked(headline, supporting) == []
    culprits = unbacked(headline, lacking)
    assert culprits and all(culprit in headline.lower() for culprit in culprits)


def uses(word, companies):
    return [TrainingOutput([word, "を", "募集"], {word, "募集"}, company) for company in companies]


def test_only_the_boards_own_wording_may_be_absent_from_the_posting():
    many = [f"company {number}" for number in range(20)]
    # ipadic takes the first for a common noun.
    past = uses("ペアーズ", ["one"] * 50) + uses("未来", ["two"] * 50) + uses("仲間", many)
    past += uses("渋谷", many) + uses("リモート", many) + uses("500", many)
    assert free_words(past, "headline", "ja", set()) == {"仲間", "を", "募集"}


def test_a_word_that_bodies_nearly_always_have_is_a_fact_and_not_wording():
    past = [
        TrainingOutput(["経理"], {"経理"} if row < 5 else set(), str(row)) for row in range(100)
    ]
    assert free_words(past, "headline", "ja", set()) == set()
    assert free_words(past, "phrase", "ja", set()) == {"経理"}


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
