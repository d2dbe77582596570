import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jobmtl
from jobmtl.data.postings import read_postings
from jobmtl.text.cleaning import clean_body, offsets_in_body, visible_text
from tests.support import templated


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (
            "<h2>仕事</h2>\n <ul><li>Ｃ<b>++</b> <i>dev</i></li><li>R&amp;D</li></ul>",
            "仕事\nＣ++ dev\nR&D",
        ),
        ("月給<BR/>30万&#x301c;&nbsp;応相談", "月給\n30万〜 応相談"),
        ("<table><tr><td>給与</td><td>30万</td></tr></table>", "給与 30万"),
        ("<style>p{}</style><!-- <p>x --><p>a <応募資格></p><script>b<c</script>", "a <応募資格>"),
        ("&lt;p&gt;R&amp;amp;D&lt;/p&gt;", "R&D"),
    ],
)
def test_html_reads_as_a_browser_shows_it(body, seen):
    assert clean_body(body) == seen == clean_body(seen)


@pytest.mark.parametrize(
    "body",
    [
        "<必須> List<String>を使う",
        "You write <div> and <a> tags",
        "3 < 5 > 4 <hr@example.com>",
        "Q&A &copyright; AT&T",
    ],
)
def test_text_that_only_looks_like_html_stays(body):
    assert clean_body(body) == body


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (r"Front\-End, C\+\+ and R\&D \(remote\)", "Front-End, C++ and R&D (remote)"),
        (r"Front\\-End, C\\+\\+", "Front-End, C++"),
        (r"\*not italic\* at \$25", "*not italic* at $25"),
        ("A **bold** and *slanted* _word_", "A bold and slanted word"),
        ("A *senior* analyst", "A senior analyst"),
        ("__Night shift__ nurse", "Night shift nurse"),
        ("***急募***", "急募"),
        ("**給与：**月給25万円、**「未経験」**歓迎", "給与：月給25万円、「未経験」歓迎"),
        ("**Pay:****$20** an hour", "Pay:$20 an hour"),
        ("**Senior *data* analyst**", "Senior data analyst"),
        ("**two\nlines**\n\n**open\n\nclosed**", "two\nlines\n\n**open\n\nclosed**"),
        ("See [our **team**](https://a.example/x_(y) 'T') ![a *b*](/l.png)now", "See our team now"),
        ("See [the team][1].\n\n[1]: https://a.example/", "See the team."),
        ("`Python` <https://a.example> ~~old~~ ` x", "Python https://a.example old ` x"),
        ("# Data Analyst\n## Duties ##\n### C#\n> Apply", "Data Analyst\nDuties\nC#\nApply"),
        ("## 1. 仕事内容\n# of hires: 2", "1. 仕事内容\n# of hires: 2"),
        ("**Job**\n=====\nOne\\\nTwo\n* * *\n```sh\nls\n```", "Job\nOne\nTwo\nls"),
        (
            "**Do**\n3. a\n7\\. b\n  * c\n    - d\n\n    e",
            "Do\n3. a\n7. b\n  * c\n    - d\n\n    e",
        ),
        ("| 給与 | **30万** |\n|:--|--:|\n|休日|土日|\n\na | b", "給与 30万\n休日 土日\n\na | b"),
        ("Nurse\n=====\nOn the ward\n\nPay\n---\n$20", "Nurse\nOn the ward\n\nPay\n$20"),
        ("**給与**<br>R&amp;D", "給与\nR&D"),
        (r"**月給** \\250,000\-\\300,000", r"月給 \250,000-\300,000"),
    ],
)
def test_markdown_reads_as_what_it_shows(body, seen):
    assert clean_body(body) == seen


PLAIN = [
    "*必須 *歓迎 (*1) 注*2",
    "Pay* and leave** vary. *By grade. **By years.",
    "時給1000円*8時間*20日 2*3*4",
    "電話 03-****-**** です",
    "#1 in town #求人 C# and F#\n# of openings: 3\n# 2 desks",
    "snake_case_name, a_b@c_d.example, ____ img_x1080_y",
    "1. 設計\n3. 開発\n5) 運用\n    字下げ\n\n\t* 項目\n- 項目\n+ 項目",
    r"月給\250,000～\300,000 時給\1,200\-",
    r"C:\Users\_me\.ssh C:\*.txt \\server\share\_old ..\.venv %HOME%\_x",
    r"歓迎\(^o^)/",
    "<応募資格> [必須](3年以上) [Tokyo](remote) 10時~19時 9~17 a|b",
]


@pytest.mark.parametrize("body", [*PLAIN, "(*^_^*) 2**3**4 __init__ don`t it`s\n-----\n> 注"])
def test_text_that_only_looks_like_markdown_stays(body):
    assert clean_body(body) == body


@pytest.mark.parametrize("text", PLAIN)
def test_such_text_stays_within_markdown_too(text):
    assert clean_body(f"## Job\n\n{text}") == f"Job\n\n{text}"


def test_every_format_character_and_variation_selector_goes():
    for code in range(sys.maxunicode):
        mark = chr(code)
        if unicodedata.category(mark) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(mark, ""):
            assert clean_body(f"{mark}芦{mark}屋{mark}") == "芦屋"


@pytest.mark.parametrize(
    "escape", ["_x000D_\n", "_x000D_\r\n", "_x000d_", "_x000D__x000A_", "_x005F_x000D_\n"]
)
def test_excels_escapes_are_the_characters_that_they_name(escape):
    assert clean_body(f"配送{escape}月給_x0009_26万円") == "配送\n月給\t26万円"


def test_every_text_of_a_training_row_is_read_so(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "body,headline,phrase,category_x000D_\n"
        "芦\U000e0100屋,**C\\+\\+** ドラ\u200dイバー_x000D_,Front\\\\-End,_other_\u200e\n"
        "!!!,a,b,c\n",
        encoding="utf-8",
    )
    read = read_postings(file)
    ((row,), (wordless,)) = read.postings, read.bad_rows
    assert (row.body, row.headline, row.phrase) == ("芦屋", "C++ ドライバー", "Front-End")
    assert row.categories == ("_other_",) and "no words" in wordless.reason


PIECES = [
    *("<p>", "</p>", "<br>", "</b>", "&amp;", "&lt;br&gt;", "<!--x-->", " ", "\r\n", "\n\n"),
    *("\u200b", "\u200d", "語", "葛\U000e0100", "か\u3099", "_x000D_", "\x00"),
    *("**", "*", "_", "`", "\\-", "\\\\+", "\n## ", "\n> ", "\n---\n", "[", "](/a) ", "|"),
    *("\n|-|-|\n", "![x](/b)", "<https://a.example>"),
]
markup = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(st.lists(markup, min_size=4, max_size=4))
def test_words_are_found_again_in_the_callers_text(between):
    body = "{}ONE {}TWO {}SIX {}".format(*between)
    text = visible_text(body)
    words = [word for word in ("ONE", "TWO", "SIX") if word in text]
    edges = [text.index(word) + shift for word in words for shift in (0, 3)]
    assert offsets_in_body(body, edges) == [body.index(w) + n for w in words for n in (0, 3)]


@given(markup)
def test_each_character_comes_from_its_own_part_of_the_callers_text(body):
    text = visible_text(body)
    offsets = offsets_in_body(body, [at + shift for at in range(len(text)) for shift in (0, 1)])
    assert offsets == sorted(offsets) and all(0 <= offset <= len(body) for offset in offsets)
    for character, start, end in zip(text, offsets[::2], offsets[1::2], strict=True):
        assert character.isspace() or body[start:end] == character or end - start > 1


def test_a_span_has_its_selector_but_not_the_markup_around_it():
    body = "勤務地は[**葛\U000e0100**](https://a.example)です"
    start, end = offsets_in_body(body, [4, 5])
    assert body[start:end] == "葛\U000e0100"


def test_a_body_without_words_fails_only_its_own_row(japanese_run):
    wordless, usable = jobmtl.load(japanese_run).predict_many(["!!!", templated()[0].body])
    assert "no words" in wordless.error and wordless.headline is None and usable.headline


def test_the_library_answers_for_html_as_for_its_text(japanese_run):
    lines = ["経理担当を募集します。", "月次決算をお任せします。"]
    html = "".join(f'<p class="a">{line}</p>' for line in lines)
    marked, plain = jobmtl.load(japanese_run).predict_many([html, "\n".join(lines)])
    spans = {"passages", "support"}
    assert marked.model_dump(exclude=spans) == plain.model_dump(exclude=spans)
    assert [p.text for p in marked.support] == [p.text for p in plain.support] == lines
    assert html[marked.passages[0].start :].startswith(lines[0])
