import pytest

from jobmtl.evaluation.audit.form import form_faults
from jobmtl.evaluation.audit.morphology import Analyzer

TEXTS_BY_FAULT = {
    "blank": ["", " ！ "],
    "stutter": [
        "営業営業募集",
        "経理の経理",
        "Data Research Research Lead",
        "Bus Driver Bus Driver",
    ],
    "unclosed_bracket": ["【急募 営業", "営業」募集", "「営業（東京」）", "Nurse (Nights"],
    "breaks_off": ["渋谷で働く営業の", "営業、", "Director of", "Nurse,"],
    "sex_or_age": ["営業マン募集", "看護婦", "主婦歓迎", "２０代歓迎", "35歳以下", "Salesman"],
    "": [
        *("Uターン・Iターン歓迎", "一緒に働きませんか？", "経験を力に", "夢をかなえる仕事を・・・"),
        *(
            "マンション営業",
            "カメラマン",
            "主婦・主夫歓迎",
            "学生歓迎",
            "男性・女性歓迎",
            "ワクワクする仕事",
        ),
        *("【急募】営業（東京）", "Nurse (Nights)", "Door to Door Sales", "Youth Worker"),
    ],
}


@pytest.mark.parametrize(
    ("fault", "text"), [(f, t) for f, texts in TEXTS_BY_FAULT.items() for t in texts]
)
def test_each_fault_and_its_look_alikes(fault, text):
    assert form_faults(text, Analyzer(japanese=not text.isascii())) == fault.split()


def test_the_limit_counts_characters_as_written():
    analyzer = Analyzer(japanese=True)
    assert form_faults("㈱の営業…", analyzer, max_chars=5) == []
    assert form_faults("㈱の営業…", analyzer, max_chars=4) == ["over_limit"]
