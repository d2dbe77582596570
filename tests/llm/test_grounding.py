"""The checks that only a large language model's texts get."""

import pytest

from jobmtl.guards.sentences import Document
from jobmtl.llm.grounding import ungrounded

POSTING = Document("パン屋の本部で、給与計算をお任せします。勤怠システムの運用もあります。")
EXAMPLES = ["快速配送を支えるドライバー募集", "ミントの経理スタッフ", "地域を支える営業を募集"]


@pytest.mark.parametrize(
    "text",
    [
        "パン屋本部の給与計算パート",
        "地域のパン屋を支える給与計算スタッフ",
        "勤怠システムを運用するSRE",
    ],
)
def test_a_paraphrase_may_share_common_words_with_an_example(text):
    assert ungrounded(text, POSTING, EXAMPLES) == ""


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("パン屋のミントで給与計算スタッフ", "“ミント” is in an example"),
        ("パン屋の快速配送で給与計算スタッフ", "is in an example"),
        ("パン屋の本部", "name the job"),
        ("宇宙と深海の神秘を探るスタッフ募集", "too little"),
        ('{"headline": "給与計算スタッフ"}', "plain text"),
    ],
)
def test_a_borrowed_name_another_subject_or_no_job_is_refused(text, reason):
    assert reason in ungrounded(text, POSTING, EXAMPLES)


def test_news_needs_no_job():
    assert ungrounded("パン屋が勤怠システムを導入", POSTING, ["新型の掃除機が登場"]) == ""
