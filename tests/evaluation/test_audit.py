"""The postings here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.morphology import Analyzer
from jobmtl.evaluation.audit.names import WordUsage, bare_company_name
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.schema import Posting
from jobmtl.text.cleaning import clean

COMPANIES = {
    bare_company_name(name) for name in ("株式会社楽天", "(株)未来", "Blue Fern, Inc.", "Target")
}
TRAIN_JAPANESE = [Posting(row, "未来をつくる。スペックは問いません。") for row in range(5)]
TRAIN_ENGLISH = [
    Posting(1, "We target inspections in Harlem, with a Sergeant, for Globex. We lead.")
]
JAPANESE = Auditor(Analyzer(True), WordUsage.fit(TRAIN_JAPANESE, japanese=True), COMPANIES)
ENGLISH = Auditor(Analyzer(False), WordUsage.fit(TRAIN_ENGLISH, japanese=False), COMPANIES)


def claims(auditor, headline, body):
    return " ".join(
        f"{finding.kind}:{finding.text}" for finding in auditor.findings(headline, body)
    )


@pytest.mark.parametrize(
    ("headline", "body", "expected"),
    [
        ("週3日の経理", "3名のチームです。", "number:週3日"),
        ("週3日の経理", "研修は3日です。", "number:週3日"),
        ("週3日の経理", "週13日", "number:週3日"),
        ("週３日の経理", "週に 3〜4 日の勤務", ""),
        ("Vol.3 日本の経理", "日本の記事のVol.3です", ""),
        ("週三日の経理", "週3日", ""),
        ("時給1,200円", "時給１２００円", ""),
        ("月給30万円", "給与は300,000円", ""),
        ("月給25万5000円", "給与は255,000円", ""),
        ("年収300万円〜", "年収300〜500万円", ""),
        ("月給30万円", "30名で、月給25万円", "number:30万円"),
        ("5名募集", "5人を採用", ""),
        ("全国10拠点、3店の店長", "10拠点と3台の車", "number:3店"),
        ("一人ひとりを大切に", "介護の仕事", ""),
        ("楽天の営業", "営業の仕事", "company:楽天"),
        ("未来をつくる営業", "営業の仕事", ""),
        ("株式会社未来の営業", "営業の仕事", "company:未来"),
        ("京都の営業", "東京都の営業", "place:京都"),
        ("東京の営業", "東京都の営業", ""),
        ("トヨタとメルカリの仕事", "営業", "name:トヨタ name:メルカリ"),
        ("自社のカレーがヤバイ！ハイスペックな毎日", "飲食店です。", ""),
        ("Javaエンジニア", "JavaScriptで開発", "term:Java"),
        ("Pairsを作る、C#の仕事", "C++で開発", "term:Pairs term:C#"),
        ("C++エンジニア", "C++and Go", ""),
        ("Ruby on RailsとＡＷＳ S3", "rubyonrailsとaws s3", ""),
        ("未経験OKの正社員", "契約社員です。", "condition:未経験 employment:正社員"),
        ("未経験歓迎！リモート可", "経験は問いません。在宅勤務あり。", ""),
        ("リモート可", "リモート勤務は不可です。", "condition:リモート"),
        ("フルリモート", "週1回リモート", "condition:フルリモート"),
        ("パート募集", "パートナー企業", "employment:パート"),
        ("エキスパート募集", "経理", ""),
    ],
)
def test_japanese_claims(headline, body, expected):
    assert claims(JAPANESE, headline, body) == expected


@pytest.mark.parametrize(
    ("headline", "body", "expected"),
    [
        ("Lead Inspector, Quality Assurance", "Join us.", ""),
        ("Sergeant (Patrol)", "Join us.", ""),
        ("CONTRACT MANAGER", "Join us.", ""),
        ("Target Analyst", "Join us.", ""),
        ("Nurse, $90k", "Pay is $90,000.", ""),
        ("Nurse, $90k", "We have 90,000 patients.", "number:$90k"),
        ("Nurse, 3 Days", "You have 3 years behind you.", "number:3 Days"),
        ("Nurse, 3 Days", "A three-day week.", ""),
        ("Nurse Level II", "A level 2 post.", ""),
        ("Nurse Level II", "A level 1 post. Bring 2 forms.", "number:Level II"),
        ("Blue Fern Nurse", "Join us.", "company:Blue Fern"),
        ("Nurse, New York", "In Boston.", "place:New York"),
        ("Globex Nurse, Harlem", "Join us.", "name:Globex name:Harlem"),
        ("Nurse at Initech", "Join us.", "name:Initech"),
        ("Python and GIS Analyst", "Join us.", "term:Python term:GIS"),
        ("GIS Analyst", "Use geographic information systems.", ""),
        ("Remote Part-Time Nurse", "Not remote.", "condition:Remote employment:Part-Time"),
        ("Remote Part-Time Nurse", "Work from home, part time.", ""),
        ("Intern", "An internal post.", "employment:Intern"),
    ],
)
def test_english_claims(headline, body, expected):
    assert claims(ENGLISH, headline, body) == expected


def test_a_recurring_label_is_ignored_but_recurring_offers_and_skills_are_claims():
    headline = "【PICKUP】渋谷で週3日、未経験歓迎のPython開発"
    train = [
        Posting(row, "Pythonの仕事です" if row % 3 else "仕事です", headline) for row in range(60)
    ]
    auditor = TrainingSetStats.fit(train).auditors(train)[0]
    assert (
        claims(auditor, headline, "仕事") == "place:渋谷 number:週3日 condition:未経験 term:Python"
    )


PIECES = "週 3 , . 万 円 〜 k $ II Level 東京 都 Java S C++ İ ½ パート 未経験 不可 楽天 no remote"
texts = st.lists(st.sampled_from([*PIECES.split(), " "]) | st.text(max_size=2)).map("".join)


@given(texts.map(clean), st.sampled_from([JAPANESE, ENGLISH]))
def test_a_headline_that_the_body_quotes_claims_nothing(headline, auditor):
    assert claims(auditor, headline, f"。{headline}") == ""
