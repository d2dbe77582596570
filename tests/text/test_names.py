import pytest

import jobmtl

BODY = (
    "株式会社ミナモ計画／{}エンジニア募集\n■お任せすること\n・APIの設計\n・コードレビュー\n"
    "■勤務条件\n正社員／尼崎／月給26万円〜"
)


@pytest.mark.parametrize(("name", "part"), [("C#", "C"), ("C++", "C"), (".NET", "NET")])
def test_no_output_has_a_part_of_a_name(japanese_run, name, part):
    result = jobmtl.load(japanese_run).predict(BODY.format(name), candidates=4)
    assert not any(part in text.replace(name, "") for text in [result.phrase, *result.candidates])
