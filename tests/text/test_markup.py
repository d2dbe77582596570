import pytest
from hypothesis import given
from hypothesis import strategies as st

import jobmtl
from jobmtl.text.cleaning import clean_body, offsets_in_body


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


PIECES = [
    "<p>",
    "</p>",
    "<br>",
    "</b>",
    " ",
    "\r\n",
    "&amp;",
    "&lt;br&gt;",
    "\u200b",
    "語",
    "<!--x-->",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=8).map("".join)] * 2)
def test_a_word_is_found_again_in_the_callers_text(before, after):
    body = f"{before}WORD{after}"
    start = clean_body(body).index("WORD")
    begins, ends = offsets_in_body(body, [start, start + 4])
    assert body[begins:].startswith("WORD") and clean_body(f"{body[begins:ends]}</b>") == "WORD"


def test_the_library_answers_for_html_as_for_its_text(japanese_run):
    lines = ["経理担当を募集します。", "月次決算をお任せします。"]
    html = "".join(f'<p class="a">{line}</p>' for line in lines)
    marked, plain = jobmtl.load(japanese_run).predict_many([html, "\n".join(lines)])
    assert marked.model_dump(exclude={"passages"}) == plain.model_dump(exclude={"passages"})
    assert html[marked.passages[0].start :].startswith(lines[0])
