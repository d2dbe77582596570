"""Headlines that are false though their words are in the body. The postings are model-written."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.morphology import Analyzer
from jobmtl.evaluation.audit.names import WordUsage

JAPANESE, ENGLISH = (Auditor(Analyzer(japanese), WordUsage()) for japanese in (True, False))
TWO_JOBS = "東京で募集します。\n①経理、経験3年以上 ②倉庫、未経験歓迎"
RANGE = "正社員／月給25万円～30万円"


def claims(headline, body):
    auditor = JAPANESE if any("ぁ" <= char <= "鿿" for char in body) else ENGLISH
    return " ".join(f"{found.kind}:{found.text}" for found in auditor.findings(headline, body))


@pytest.mark.parametrize(
    ("body", "headline", "expected"),
    [
        (
            "名古屋のJavaエンジニア。未経験の方は歓迎しておりません",
            "未経験歓迎！名古屋でJavaエンジニアに挑戦",
            "condition:未経験",
        ),
        ("土日休みではありません", "土日休み！経理を募集", "condition:土日休み"),
        ("大阪の法人営業。残業ほぼなし", "残業ほぼ！大阪で法人営業を募集", "negation:残業ほぼ"),
        ("大阪の法人営業。残業ほぼなし", "残業ほぼなし！大阪で法人営業を募集", ""),
        ("大阪の法人営業です。", "法人 オンライン大阪", "condition:オンライン"),
        (TWO_JOBS, "未経験歓迎！東京で経理を募集", "party:未経験"),
        (TWO_JOBS, "未経験歓迎！東京で倉庫スタッフを募集", ""),
        (TWO_JOBS, "東京で経理を募集／経験3年以上", ""),
        ("経理を募集。未経験の方も歓迎。", "未経験歓迎！経理を募集", ""),
        ("夜勤があります。", "夜勤なし", "condition:夜勤なし"),
        ("接客があります。", "接客なし", "negation:接客"),
        ("夜勤・転勤はありません。", "夜勤のお仕事", "negation:夜勤"),
        ("夜勤・転勤はありません。", "夜勤・転勤なし", ""),
        ("経理です。", "まかない、送迎あり", "condition:送迎あり"),
        ("経験者は時給1400円です。", "時給1400円", "number:1400円"),
        ("試験に受かれば土日休みです。", "土日休み", "condition:土日休み"),
        ("繁忙期を除けば土日休みです。", "土日休み", ""),
        ("経験者は時給1400円です。", "経験者は時給1400円", ""),
        ("契約社員（正社員登用あり）", "正社員の経理", "employment:正社員"),
        ("契約社員（正社員登用あり）", "正社員登用ありの契約社員", ""),
        ("調理員を募集。配膳は保育士が行います。", "保育士を募集", "job:保育士"),
        ("看護師と保育士を募集します。", "看護師を募集", ""),
        ("八尾市の工場で募集。製品はタイへ輸出します。", "タイで働く", "party:タイ"),
        ("八尾市の工場で募集。製品はタイへ輸出します。", "タイへ輸出する工場", ""),
        ("インドネシアの家具", "インドの家具", "place:インド"),
        ("東大阪市の工場", "大阪市の工場", "place:大阪"),
        ("東大阪市の工場", "大阪の工場", ""),
        ("C#エンジニア募集", "Cエンジニア", "term:C"),
        ("C++エンジニア募集", "Cエンジニア", "term:C"),
        ("C/C++エンジニア募集", "Cエンジニア", ""),
        (".NETエンジニア募集", "NETエンジニア", "term:NET"),
        (".NETエンジニア募集", ".NETエンジニア", ""),
        ("ASP.NETで開発", "ASP.NETの開発", ""),
        ("Not an intern role. You support internal teams.", "Intern", "employment:Intern"),
        (
            "No experience required.",
            "Packer - Experience Required",
            "negation:Experience negation:Required",
        ),
    ],
)
def test_a_claim_and_its_true_look_alike(body, headline, expected):
    assert claims(headline, body) == expected


@pytest.mark.parametrize(
    ("body", "headline", "is_false"),
    [
        (RANGE, "30万円〜！配送ドライバー", True),
        (RANGE, "月給30万円", True),
        (RANGE, "年収25万円〜", True),
        (RANGE, "最大25万円", True),
        (RANGE, "25万円〜！配送ドライバー", False),
        (RANGE, "月給25〜30万円", False),
        (RANGE, "月給最大30万円", False),
        (RANGE, "月給30万円も可", False),
        ("年収400万円〜600万円", "年収600万円〜", True),
        ("月給〜30万円", "30万円〜", True),
        ("月給二十二万円、賞与は70万円", "月給70万円", True),
        ("月給二十二万円、賞与は70万円", "月給22万円", False),
        ("基本給215,000円", "基本給21万5,000円", False),
        ("Pay is $20-$25 an hour.", "From $25 an Hour", True),
        ("Pay is $20-$25 an hour.", "$20 a Day", True),
        ("Pay is $20-$25 an hour.", "Up to $25/hr", False),
    ],
)
def test_pay_is_a_kind_a_period_and_an_end_of_a_range(body, headline, is_false):
    assert claims(headline, body).startswith("number:") == is_false


@pytest.mark.parametrize(
    "offer", ["副業", "リモートワーク", "フレックスタイム制", "車通勤", "ネイル"]
)
@pytest.mark.parametrize(
    ("predicate", "is_denied"),
    [
        *((text, True) for text in ("OKではありません", "は導入していません", "は原則不可です")),
        *(
            (text, True)
            for text in ("の方はご遠慮ください", "は認められず、", "：×", "は廃止しました")
        ),
        *((text, True) for text in ("はお受けいたしかねます", "は？\nA. いいえ。", "や短期はNG")),
        *(
            (text, False)
            for text in ("も可能です", "でも問題ありません", "OK・残業なし", "OK　転勤なし")
        ),
        *(
            (text, False)
            for text in ("で働きませんか", "ができないわけではありません", "は？\nA. はい。")
        ),
        *((text, False) for text in ("だけでなく私服も可", "があり、転勤はありません")),
    ],
)
def test_japanese_negation_is_read_from_the_predicate(offer, predicate, is_denied):
    assert bool(claims(f"{offer}OK", f"経理の募集です。{offer}{predicate}")) == is_denied


@pytest.mark.parametrize(
    ("sentence", "is_denied"),
    [
        ("This job is not remote.", True),
        ("This job is not fully remote.", True),
        ("We do not offer remote work.", True),
        ("Remote work isn't available.", True),
        ("Remote: No.", True),
        ("This job is non\\-remote.", True),
        ("After a year, you may work from home.", True),
        ("No degree is needed, and the job is remote.", False),
        ("It is not only remote but flexible.", False),
        ("Remote: no commute!", False),
    ],
)
def test_english_negation(sentence, is_denied):
    found = claims("Data Analyst - Remote", f"We are hiring a Data Analyst. {sentence}")
    assert found == ("condition:Remote" if is_denied else "")


def test_most_false_headlines_of_each_kind_are_found_and_no_true_one():
    lines = (Path(__file__).parents[1] / "guards/claims.jsonl").read_text("utf-8").splitlines()
    found, total, alarms = Counter(), Counter(), []
    for case in map(json.loads, lines):
        found[case["kind"]] += sum(bool(claims(text, case["body"])) for text in case["false"])
        total[case["kind"]] += len(case["false"])
        alarms += [text for text in case["true"] if claims(text, case["body"])]
    assert len(total) == 9
    assert [kind for kind in total if found[kind] < 0.6 * total[kind]] == []
    assert found.total() >= 0.85 * total.total()
    assert alarms == []


PIECES = "残業 ほぼ なし は ません 、 。 ・ ? ① \n 経理 を募集 : 30万円 〜 大阪 市 で働く İ ㈱ not"
texts = st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=2)).map("".join)


@settings(derandomize=True)
@given(texts, texts, st.sampled_from([JAPANESE, ENGLISH]))
def test_findings_of_any_text_are_in_order_and_apart(headline, body, auditor):
    found = auditor.findings(headline, body)
    edges = [edge for finding in found for edge in (finding.start, finding.end)]
    assert edges == sorted(edges)
    assert all(finding.text for finding in found)


def test_the_text_that_is_tokenized_grows_linearly_with_the_body(monkeypatch):
    read, words = [], JAPANESE.analyzer.words
    monkeypatch.setattr(JAPANESE.analyzer, "words", lambda text: read.append(text) or words(text))
    sizes = []
    for repeats in (100, 400):
        read.clear()
        assert claims("副業OK", "副業は不可で" * repeats) == "condition:副業"
        sizes.append(sum(map(len, read)))
    assert sizes[1] < 5 * sizes[0]
