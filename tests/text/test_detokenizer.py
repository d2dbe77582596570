import pytest

from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.tokenizer import Tokenizer
from tests.support import templated

JAPANESE = ["営業を募集！　未経験歓迎（東京）", "Javaエンジニア募集！", "経理の仕事！"]
TITLES = ["Director of Finance, IT", "Senior Nurse (Nights)", "Clerk & Typist", "BUS DRIVER"]


def write(language, past, body, output):
    """Detokenize `output` from its keys alone, which is all that a decoder gives."""
    tokenizer = Tokenizer(language)
    examples = [tokenizer.split(text) for text in past]
    style = Detokenizer.learn(examples, keep={key for words in examples for key in words.keys})
    return style.write(tokenizer.split(output).keys, tokenizer.split(body))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("弊社はRuby on Railsで開発しています!", "Ruby on Railsエンジニア募集！"),
        ("ＡＩとiOSの開発", "ＡＩとiOSエンジニア募集！"),
        ("C++とNode.jsを使います", "C++とNode.jsエンジニア"),
        ("Ｃ＃と.NETの経験", "Ｃ＃ .NETエンジニア募集！"),
        ("年収1,000〜1,200万円です", "1,000〜1,200万円の仕事"),
        ("経理です", "経理を募集！　未経験歓迎"),
        ("経理(大阪の本社)", "経理（大阪）"),
        ("Web\nDesign の仕事", "Web Design の仕事"),
    ],
)
def test_japanese_reads_as_people_write_it(body, expected):
    assert write("ja", JAPANESE, body, expected) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("We need a senior data analyst.", "Senior Data Analyst"),
        ("SENIOR NURSE wanted for the ICU.", "Senior Nurse, ICU"),
        ("Join the Mayor's full-time team.", "Director of Mayor's Full-Time Team"),
        ("You will be a director of sales on iOS.", "Director of Sales (iOS)"),
        ("We use c#, asp.net and node.js.", "C#, ASP.NET & Node.js Developer"),
        ("A developer for .net or C++.", "Senior .NET Developer (C++)"),
        ("Plumbing and heating.", "Plumbing & Heating"),
    ],
)
def test_english_takes_the_boards_title_case(body, expected):
    assert write("en", TITLES, body, expected) == expected


def test_a_board_that_writes_capitals_gets_capitals():
    assert write("en", ["STAFF ANALYST"], "A city planner.", "staff planner") == "STAFF PLANNER"


def test_spaces_at_the_ends_or_in_a_row_are_dropped():
    tokenizer = Tokenizer("ja")
    style = Detokenizer.learn([tokenizer.split("営業 東京")], keep={" "})
    assert style.write([" ", "営業", " ", " ", "大阪", " "], tokenizer.split("営業")) == "営業 大阪"


def test_unseen_headlines_round_trip_through_keys():
    tokenizer = Tokenizer("ja")
    postings = [posting for posting in templated() if posting.headline]
    headlines = [tokenizer.split(posting.headline) for posting in postings]
    style = Detokenizer.learn(headlines[:600], keep={k for words in headlines for k in words.keys})
    for posting, words in zip(postings[600:], headlines[600:], strict=True):
        assert style.write(words.keys, tokenizer.split(posting.body)) == posting.headline
