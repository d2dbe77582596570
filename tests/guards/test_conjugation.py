import pytest

from jobmtl.guards.conjugation import misjoins
from jobmtl.text.tokenizer import Tokenizer

split = Tokenizer("ja").split
# Each verb's stems for ない, ます, た or だ, ば and う.
VERBS = [
    "作ら 作り 作っ 作れ 作ろ",
    "働か 働き 働い 働け 働こ",
    "学ば 学び 学ん 学べ 学ぼ",
    "目指さ 目指し 目指し 目指せ 目指そ",
    "支え 支え 支え 支えれ 支えよ",
]


@pytest.mark.parametrize("stems", VERBS)
def test_each_stem_takes_its_own_ending(stems):
    past = "だ" if "ん" in stems else "た"
    for pair in zip(stems.split(), ["ない", "ます", past, "ば", "う"], strict=True):
        assert list(misjoins(pair)) == []


@pytest.mark.parametrize(
    ("keys", "text", "culprit"),
    [
        ("アプリ を 作っ する", "作っする", "作っ"),
        ("作り た", "作りた", "た"),
        ("学ん た", "学んた", "学ん"),
        ("作ら ます", "作らます", "作ら"),
        ("変える たい", "変えるたい", "たい"),
        ("開発 に たい エンジニア", "にたい", "たい"),
        ("企画 し たい う !", "たいう", "う"),
        ("企画 し た いう !", "たいう", "いう"),
        ("開発 し ませ ?", "ませ", "ませ"),
        ("採用 の 始め まし た", "の始めまし", "始め"),
        ("開発 に を 募集", "にを", "に"),
        ("ます エンジニア", "ます", "ます"),
    ],
)
def test_a_misjoin_is_named_with_the_word_to_ban(keys, text, culprit):
    assert next(misjoins(keys.split())) == (text, culprit)


@pytest.mark.parametrize(
    "text",
    [
        "一緒に働きませんか？",
        "「働きたい」を応援しよう",
        "学んで、試して、作っちゃおう！",
        "任せられる人に来てほしいです",
        "高くても売れた理由を解明せよ",
        "モテたいならウケた話をしなきゃ",
        "誰もが働きたがる会社",
        "ぜひご応募くださいませ",
        "いいですね！やるしかないでしょ",
        "人の集まる店、はじめました",
        "Nurses wanted (C++ a plus)",
    ],
)
def test_what_people_write_passes(text):
    assert list(misjoins(split(text).keys)) == []


def test_a_coinage_passes_only_if_the_posting_has_it():
    keys = ["がっ", "つり", "開発"]
    assert list(misjoins(keys)) and not list(misjoins(keys, "がっつり書けます"))


def test_a_stem_is_unfinished_though_the_posting_has_it():
    assert list(misjoins(["アプリ", "を", "作ら"], "アプリを作らない"))
