import pickle
from pathlib import Path

import ipadic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.errors import DataError, SettingsError
from jobmtl.schema import MAX_BODY_CHARS
from jobmtl.text.cleaning import clean, clean_body, offsets_in_body, visible_text
from jobmtl.text.hashing import is_content
from jobmtl.text.tokenizer import TokenizedTexts, Tokenizer, detect_language, dictionary_identity
from jobmtl.text.vocabulary import FIRST_WORD, UNKNOWN, Vocabulary

JAPANESE, ENGLISH = Tokenizer("ja"), Tokenizer("en")
PIECES = [*"あア亜ａＡ1１ 　\n。！~\x00\ud800ﾞ.#+", "C#", "Ｃ＋＋", ".NET", "ASP", "Node.js"]
any_text = st.lists(st.characters() | st.sampled_from(PIECES)).map("".join)


@pytest.mark.parametrize("tokenizer", [JAPANESE, ENGLISH])
@given(any_text)
def test_spans_cover_every_visible_character_in_order(tokenizer, text):
    words = tokenizer.split(clean(text))
    spelled = "".join(words.spelling(position) for position in range(len(words.keys)))
    assert "".join(spelled.split()) == "".join(clean(text).split())


@pytest.mark.parametrize("tokenizer", [JAPANESE, ENGLISH])
@given(st.lists(any_text, max_size=4))
def test_tokenized_texts_equal_splitting_each_text(tokenizer, texts):
    texts = list(map(clean, texts))
    tokenized = TokenizedTexts(texts, tokenizer)
    on_a_worker = pickle.loads(pickle.dumps(tokenized))
    assert list(tokenized) == list(on_a_worker) == list(map(tokenizer.split, texts))


@given(any_text | st.text(st.sampled_from("か\u3099\u200b\r\n a"), max_size=12), st.data())
def test_offsets_into_a_cleaned_text_find_the_same_text_before_cleaning(text, data):
    cleaned = visible_text(text)
    starts = [at for at, letter in enumerate(cleaned) if letter.isalnum()] + [len(cleaned)]
    start, end = sorted(data.draw(st.sampled_from(starts)) for _ in range(2))
    before = text[slice(*offsets_in_body(text, [start, end]))]
    assert clean(before) == cleaned[start:end].strip()


def test_width_and_case_make_one_key_but_keep_their_spelling():
    wide, narrow = JAPANESE.split("ＪＡＶＡで１０件！"), JAPANESE.split("Javaで10件!")
    assert wide.keys == narrow.keys == ["java", "で", "10", "件", "!"]
    assert wide.spelling(0) == "ＪＡＶＡ"


@pytest.mark.parametrize("tokenizer", [JAPANESE, ENGLISH])
@pytest.mark.parametrize("text", ["{}", "経験は{}での開発、{}！", "Use {}. ({}/Java), {}-based"])
@pytest.mark.parametrize(
    "name",
    ["C#", "c#", "C＃", "C♯", "C++", "VC++", "F#", ".NET", "ASP.NET", "VB.Net", "C#.NET", "Node.js",
     "Vue.js", "NODE.JS", "D3.js", "Alpine.js"],
)  # fmt: skip
def test_a_name_with_punctuation_is_one_content_word(tokenizer, text, name):
    words = tokenizer.split(text.replace("{}", name))
    assert words.pieces.count(name) == text.count("{}")
    assert is_content(words.keys[words.pieces.index(name)])


def test_a_name_may_be_full_width_or_have_a_version():
    keys = JAPANESE.split("Ｃ＃、ＡＳＰ．ＮＥＴ、C/C++17と.Net6").keys
    assert keys == ["c#", "、", "asp.net", "、", "c", "/", "c++", "17", "と", ".net", "6"]
    assert JAPANESE.split(".NETFramework").keys == [".net", "framework"]


@pytest.mark.parametrize("tokenizer", [JAPANESE, ENGLISH])
@pytest.mark.parametrize(
    "text",
    [
        "Join our team.Net pay is good.Next, apply (online).Net income...NET",
        "Good skills.JS is a plus. ALL STAFF.NET PAY. Use a node.JSON too.Network",
        "Job#12, Apt B#4, example.net, Java+SQL, 5+ years",
    ],
)
def test_other_punctuation_makes_no_name(tokenizer, text):
    assert all(piece.isalnum() or len(piece) == 1 for piece in tokenizer.split(text).pieces)


def test_cleaning_keeps_what_a_reader_sees():
    assert (
        clean("\ufeff300〜500万円～ ㈱\ufa19①\r\nか\u3099\x00x\u200b")
        == "300〜500万円～ ㈱\ufa19①\nが x"
    )


@pytest.mark.parametrize(
    "body",
    [
        *("", " \n　", "\x00\u200b", None, pytest.param("x" * (MAX_BODY_CHARS + 1), id="long")),
        *("!!!", "🎉✨❤️", "ーーー。。。", "1️⃣ℹ️", "<p>★</p>", "___", "![logo](https://a.example/b)"),
    ],
)
def test_an_unusable_body_is_refused(body):
    with pytest.raises(DataError, match="The body") as refusal:
        clean_body(body)
    assert refusal.value.field == "body"


@pytest.mark.parametrize("unit", ["a", "word ", "あ", "！"])
def test_the_longest_body_loses_nothing(unit):
    text = (unit * MAX_BODY_CHARS)[:MAX_BODY_CHARS]
    assert "".join(JAPANESE.split(text).pieces) == text.replace(" ", "")


def test_language_follows_the_text():
    assert detect_language(["We are hiring."] * 9 + ["募集します"]) == "ja"
    assert detect_language(["We are hiring in 東京."] * 10) == "en"
    assert detect_language(["Duties: ・filing ・typing"]) == detect_language([""]) == "en"
    assert detect_language(["経理担当募集"]) == detect_language(["ｴﾝｼﾞﾆｱ"]) == "ja"


def test_a_dictionary_is_opened_by_any_path(tmp_path):
    folder = tmp_path / "私の 辞書's"
    folder.symlink_to(Path(ipadic.DICDIR))
    assert Tokenizer("ja", str(folder)).split("営業を募集").keys == ["営業", "を", "募集"]
    assert dictionary_identity(str(folder)) == dictionary_identity(None)
    with pytest.raises(SettingsError, match="no MeCab dictionary"):
        Tokenizer("ja", str(tmp_path)).split("営業")


@pytest.mark.parametrize("tokenizer", [JAPANESE, ENGLISH])
def test_no_text_becomes_a_special_id(tokenizer):
    keys = tokenizer.split("<s> </s> <unk> <pad> __label__x").keys
    assert min(Vocabulary(["s", "<"]).encode(keys, keys)) >= FIRST_WORD


def test_an_unknown_words_id_comes_from_its_first_position_in_the_body():
    vocabulary, body = Vocabulary(["Nurse"]), ["acme", "nurse", "zed", "acme"]
    size = len(vocabulary)
    assert vocabulary.encode(body, body) == [size, FIRST_WORD, size + 2, size]
    assert vocabulary.encode(["zed", "absent"], body) == [size + 2, UNKNOWN]
