"""Claims against postings, with no trained model. The postings are model-written."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.guards.companies import company_key
from jobmtl.guards.facts import Facts
from jobmtl.guards.findings import Reason
from jobmtl.guards.sentences import Document
from jobmtl.guards.support import check_claims
from jobmtl.text.cleaning import clean

COMPANIES = {company_key("株式会社空色デザイン"), company_key("Blue Sky, Inc.")}
LINES = Path(__file__).with_name("claims.jsonl").read_text(encoding="utf-8").splitlines()
CASES = list(map(json.loads, LINES))


def reasons(headline, body, free=()):
    return {f.reason for f in check_claims(headline, Facts(body), free, COMPANIES)} - {None}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_true_headlines_stand_and_false_ones_dont(case):
    assert [headline for headline in case["true"] if reasons(headline, case["body"])] == []
    assert [headline for headline in case["false"] if not reasons(headline, case["body"])] == []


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
        ("未経験歓迎！", "未経験の方も歓迎しております", "未経験の方は歓迎しておりません"),
        ("未経験OK", "経験は問いません", "未経験の方はご遠慮ください"),
        ("資格不要", "資格がなくても大丈夫です", "資格がないと応募できません"),
        ("土日休み！", "【休日】土・日", "土日休みではありません"),
        ("残業少なめ", "残業はほとんどありません", "残業少なめではありません"),
        ("副業OK", "副業も可能です", "副業OKではありません"),
        (
            "フレックス制",
            "フレックスタイム制を導入しています",
            "フレックスタイム制は導入していません",
        ),
        ("在宅OK", "リモートワークは可能です", "リモートワークは原則不可です"),
        ("賞与あり", "昇給あり、賞与あり、転勤なし", "賞与、退職金はありません"),
        ("正社員", "正社員・転勤なし", "正社員ではなく契約社員です"),
        ("寮あり", "Q. 寮はありますか？\nA. はい。", "Q. 寮はありますか？\nA. ありません。"),
        ("ネイルOK", "ネイル ○", "ネイル ×"),
        ("送迎あり", "以下があります。\n・寮\n・送迎", "以下はありません。\n・寮\n・送迎"),
        ("ﾊﾟｰﾄ募集", "パートを募集します", "販売パートナーを募集します"),
        ("30万円〜！", "月給30万円～35万円", "月給25万円～30万円"),
        ("月給30万円", "月給30万円", "月給〜30万円"),
        ("月給25万円〜", "月給25〜30万円", "賞与25〜30万円"),
        ("時給1,100円", "時給1100円", "日給1100円"),
        ("月給21.5万円", "月給二十一万五千円", "月給21万円、手当5千円"),
        ("お盆休み", "休日：お盆、年末年始", "お盆も営業します"),
        (
            "月給26万円＋残業代5万円",
            "月給26万円、別に残業代5万円",
            "月給26万円（残業代5万円を含む）",
        ),
        ("社宅あり", "○ 社宅", "× 社宅"),
        ("会員400万", "会員は400万人です", "会員は40万人です"),
        ("送迎あり", "駅までの送迎を行います", "雪の日に限り、駅までの送迎を行います"),
        (
            "住宅手当あり",
            "家族手当と住宅手当があります",
            "家族手当はありますが、住宅手当はありません",
        ),
        ("自転車貸与", "自転車便です。自転車は貸与します", "自転車便です。自転車は貸与しません"),
        ("バースタッフ", "バーのスタッフを募集", "アクリルカバーの研磨スタッフを募集"),
        (
            "Cook, £13 an Hour",
            "Our Cook earns £13 an hour. Our Clerk earns £12 an hour.",
            "Our Cook earns £12 an hour. Our Clerk will stay all year and earn £13 an hour.",
        ),
        ("寮費無料", "寮費0円", "寮費月20,000円"),
        ("時給1200円", "時給1200円 交通費支給", "時給1100円（土日祝は1200円）"),
        ("賞与25万円", "賞与25万円", "月給25万円 賞与年2回"),
        ("時給1500円～", "時給1500円～時給1800円", "時給1200円～時給1500円"),
        ("時給1375円", "時給1375円\n研修中は時給1100円", "時給1100円\n深夜時給1375円"),
        ("週2日勤務", "週2回の勤務", "週5日勤務（週休2日制）"),
        ("賞与年2回", "昇給年1回、賞与年2回", "昇給年2回、賞与年1回"),
        ("賞与3ヶ月分", "賞与あり（3か月分）", "賞与あり\n試用期間3ヶ月"),
        ("徒歩5分", "駅から歩いて5分", "駅からバス5分"),
        ("転勤なし", "転勤の可能性 なし", "転勤の可能性 あり"),
        ("9時～17時", "午前9時～午後5時", "21:00～翌5:00"),
        ("土日祝休み", "休日：土曜日、日曜日、祝日", "休日：土曜日、日曜日"),
        ("Cashier, From $25/hr", "Cashier: $25/hr - $30/hr", "Cashier: $18/hr - $25/hr"),
        ("Cashier, $25/hr", "Cashier, $25/hr.", "Cashier, $20/hr. Overtime $25/hr."),
        ("Chicago Driver", "Driver\nLocation: Chicago", "Driver\nLocation: Dallas"),
        (
            "Full-Time Clerk",
            "A great opportunity for a full-time clerk.",
            "Clerks may go full-time.",
        ),
        ("杜氏を募集", "杜氏を探しています。", "蔵人を募集します。杜氏を支える仕事です。"),
        ("C#エンジニア", "C#エンジニアを募集", "C++エンジニアを募集"),
        ("Cエンジニア", "C言語のエンジニアを募集", "C#エンジニアを募集"),
        ("Remote Analyst", "Remote: Yes.", "Remote: No."),
        ("Remote Analyst", "We offer remote work.", "We do not offer remote work."),
        ("Remote Analyst", "This job is fully remote.", "This job is non-remote."),
        ("Analyst Intern", "This is an intern role.", "Not an intern role. We are international."),
        ("Nurse, No Weekends", "You have weekends off.", "You work weekends."),
    ],
)
def test_a_claim_needs_more_than_its_words_to_be_in_the_posting(headline, supporting, lacking):
    assert not reasons(headline, supporting)
    assert reasons(headline, lacking)


@pytest.mark.parametrize(
    ("headline", "body", "reason"),
    [
        ("法人 オンライン大阪", "大阪で法人営業を募集します", Reason.ABSENT),
        ("時給1,200円", "日給1,200円です", Reason.DIFFERENT),
        (
            "東京の経理",
            "経理を募集します。本社は東京です。勤務地は札幌市です。",
            Reason.OTHER_PARTY,
        ),
        ("看護師を募集", "看護助手を募集します。看護師の指示で働きます。", Reason.NOT_OFFERED),
        (
            "未経験歓迎！東京で経理を募集",
            "東京で募集\n①経理、経験3年以上 ②倉庫、未経験歓迎",
            Reason.CONTRADICTED,
        ),
        ("未経験歓迎の経理", "募集職種\n①経理、月給25万円 ②倉庫、未経験歓迎", Reason.OTHER_JOB),
        (
            "残業ほぼ！大阪で法人営業を募集",
            "大阪で法人営業を募集。残業ほぼなし",
            Reason.CONTRADICTED,
        ),
        ("交通費全額支給", "交通費支給（月2万円まで）", Reason.WEAKER),
        ("残業なし", "残業ほぼなし", Reason.CONDITIONAL),
        ("リモート可", "試用期間後はリモート可です", Reason.CONDITIONAL),
    ],
)
def test_each_refusal_has_its_reason(headline, body, reason):
    assert reasons(headline, body) == {reason}


APP_WORK = "予約システムの設計と実装が仕事です。新機能の開発もあります。"
TEAM = "社内はエンジニア中心の組織です。"


@pytest.mark.parametrize(
    ("headline", "supporting", "lacking"),
    [
        ("エンジニア募集", f"働く方を募集。{TEAM}{APP_WORK}", f"営業を募集。{TEAM}{APP_WORK}"),
        (
            "エンジニア募集",
            f"働く方を募集。{TEAM}{APP_WORK}",
            f"働く方を募集。{TEAM}予約システムの設計と実装は別の部署です。開発はしません。",
        ),
        (
            "エンジニア募集",
            f"働く方を募集。{TEAM}{APP_WORK}",
            f"働く方を募集。{TEAM}予約システムの営業です。商談と新規開拓が中心です。",
        ),
        (
            "エンジニア募集",
            f"働く方を募集。社長は記者として勤務した人です。{TEAM}{APP_WORK}",
            f"働く方を募集。記者として勤務していただきます。{TEAM}{APP_WORK}",
        ),
        (
            "App Developer",
            "We are looking for specialists. You develop an app, develop tests and develop tools.",
            "We are looking for specialists. You sell our app. Others develop it.",
        ),
        (
            "デザイナー募集",
            "ライターを募集します。デザイナー未経験でも応募できます。",
            "ライターを募集します。デザイナー中心の職場です。",
        ),
        (
            "整備士募集",
            "働く方を募集します。腕を磨きたい整備士の皆さん！",
            "働く方を募集します。整備士の皆さんに工具を届けます。",
        ),
        (
            "研修ありの経理",
            "経理を募集。\n【青葉塾】未経験から学べます。\n研修があります。\n【若葉館】未経験の方の寮です。",
            "募集職種\n【倉庫】未経験から学べます。\n研修があります。\n【経理】経験3年以上。",
        ),
        (
            "5億円を調達！経理募集",
            "経理と営業を募集します。営業は調達した5億円で増員します。",
            "経理と営業を募集します。営業は調達した3億円で増員します。",
        ),
        (
            "看護師を通年募集",
            "看護師を募集します。応募は通年で受け付けます。",
            "看護助手を募集します。看護師の指示で働きます。",
        ),
        (
            "経理募集！決算をリード",
            "経理を募集します。決算をリードしてください。",
            "営業を募集します。商談をリードしてください。",
        ),
        ("100万DL！", "100万ダウンロードのアプリです", "100万人が住む街のアプリです"),
        ("Remote 3D Artist", "A 3D artist. It is remote.", "A 2D artist. It is remote."),
        ("研修あり", "入社後2週間の研修があります", "入社後2年で研修があります"),
        ("地域の力に！", "地域の力になれないだろうか。", "地域の力になれない。"),
        ("Love to Count? Clerk Wanted", "We seek a clerk.", "We seek a driver."),
    ],
)
def test_a_true_headline_stands_in_a_posting_of_loose_prose(headline, supporting, lacking):
    assert not reasons(headline, supporting)
    assert reasons(headline, lacking)


@pytest.mark.parametrize(
    ("true", "false", "body"),
    [
        ("取引先は東京！", "勤務地は東京！", "勤務地は札幌です。取引先は東京です。"),
        ("エンタメ好きの経理", "トヨタ好きの経理", "映画会社の経理を募集"),
        (
            "Build 2D Sensor as an Engineer",
            "Build Engineer in Sales",
            "A 2D sensor engineer in sales.",
        ),
    ],
)
def test_a_word_claims_only_what_its_place_in_the_headline_says(true, false, body):
    assert not reasons(true, body)
    assert reasons(false, body)


@pytest.mark.parametrize("word", ["オンライン", "大阪", "正社員", "python", "3日"])
def test_a_boards_own_wording_excuses_no_claim(word):
    assert reasons(f"{word}の営業", "営業を募集します", free={word, "3", "日"})


def test_numerals_in_a_name_are_no_number():
    assert not reasons("八千代の経理", "八千代市で経理を募集")


def test_a_boards_own_wording_excuses_a_label_and_a_job_class():
    headline, body = "【PICKUP】エンジニア募集", "仲間になってくれる方を募集します"
    assert reasons(headline, body)
    assert not reasons(headline, body, free={"pickup", "エンジニア"})
    assert reasons("エンジニア事務", "エンジニアを募集します", free={"事務"})


@pytest.mark.parametrize(
    "headline", ["仲間を大募集！", "技術者を募集", "家計を助けるサービスをつくるエンジニア"]
)
def test_frames_wider_titles_and_paraphrases_make_no_claim(headline):
    assert not reasons(headline, "家計簿アプリのiOSエンジニアを大募集します")


ODD = [*"-_.,:()[]【】 \n!?※*×~¥$%½²ßİ㈱①ﾞ٣〇十万k'+#/|éｶ😀", "1.2.3", "0:", "c++", ".net", ". "]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(0, 5))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(ODD)) + text[at + draw(st.integers(0, 4)) :]
    return clean(text) or "x"


@given(st.data())
def test_any_text_is_read_and_every_fact_lies_in_it(data):
    case = data.draw(st.sampled_from(CASES))
    body, headline = data.draw(damaged(case["body"])), data.draw(damaged(case["true"][0]))
    for finding in check_claims(headline, Facts(body)):
        if finding.fact:
            assert finding.fact.text in Document(body).text


@given(st.lists(st.sampled_from([*"aＡｶ①…㈱〜İ あ漢", "ｶﾞ", "ﾊﾟ"]), max_size=12).map("".join))
def test_a_span_of_the_folded_text_maps_back_to_the_same_words(around):
    document = Document(f"{around}ﾊﾟｰﾄ募集{around}")
    start = document.text.index("パート募集")
    assert document.original[slice(*document.original_span(start, start + 5))] == "ﾊﾟｰﾄ募集"
