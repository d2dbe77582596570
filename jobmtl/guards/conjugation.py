"""Which Japanese word may follow which, by ipadic's inflection classes: 作っ takes た, not する.

Words are looked up one by one, and two may join if any of their readings do. Parsing the whole text
wouldn't do, since MeCab finds some reading of anything: in 開発にたい it sees the verb にる.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from enum import IntFlag, auto
from functools import cache, lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import fugashi
import ipadic

from jobmtl.guards.form import CLOSERS
from jobmtl.guards.tokens import JAPANESE
from jobmtl.text.names import is_word
from jobmtl.text.words import PAUSE


class Form(IntFlag):
    """What a word can be, as far as the next word is concerned."""

    BREAK = auto()
    """A mark, a space, or the start of the text."""
    WORD = auto()
    """Any whole word that is none of the below."""
    PARTICLE = auto()
    CASE = auto()
    """A particle that already marks its noun's role, so that を can't follow."""
    OBJECT = auto()
    """を."""
    PREDICATE = auto()
    """た or たい."""
    PREFIX = auto()
    """The start of a compound. Only a posting can show that: see `compounds.py`."""
    # A stem is named for an ending that it takes.
    MASU = auto()
    TA = auto()
    DA = auto()
    NAI = auto()
    U = auto()
    BA = auto()


# The forms that need no particular word after them.
COMPLETE = Form.BREAK | Form.WORD | Form.PARTICLE | Form.CASE | Form.OBJECT | Form.PREDICATE
_ANY = ~Form(0)

# The stems that an ending takes, under its dictionary form.
_ENDINGS = {
    lemma: stems
    for lemmas, stems in [
        ("ます たい", Form.MASU),
        ("た て たり てる ちゃ ちゃう ちまう とく とる てく", Form.TA),
        ("だ で だり でる じゃ じゃう じまう どく どる", Form.DA),
        ("ぬ れる られる せる ない ん させる しめる す まい じ む り", Form.NAI),
        ("う", Form.U),
        ("ば ど ども", Form.BA),
    ]
    for lemma in lemmas.split()
}
# These follow only a stem. The other endings are common words too, as ね and ない are.
_ONLY_ENDINGS = re.compile("た[らりいく]?|たかっ|て|ま(?:す|せ|しょ?)|ら?れる?|[ずうば]")
_STEMS = {"未然ウ接続": Form.U, "仮定形": Form.BA, "連用テ接続": Form.TA | Form.WORD}
_VOICED = ("五段・ガ行", "五段・ナ行", "五段・バ行", "五段・マ行")
_PARTICLES = {"を": Form.OBJECT, **dict.fromkeys("にがはへ", Form.CASE), "の": Form.PARTICLE}
_POLITE = ("ます", "まし", "ませ", "ましょ")
# ipadic lacks verbs such as モテる and ウケる, whose stem is one short word.
_SLANG_STEM = re.compile("[ァ-ヶ]{1,3}[エケゲセゼテデネベメレ]")
# A stem in kana before a mark may be an exclamation: です becomes で|すっ|!
_EMPHATIC = re.compile("[ぁ-ゖ]*っ")
_WILDCARDS = frozenset("~〜○●×")
# 働きたがる, 働きたそう
_AFTER_TAI_STEM = re.compile("が[らりるれっ]|そう|げ|さ")
_KANJI = re.compile("[\u4e00-\u9fff]")
_MAY_INFLECT = re.compile(".*[ぁ-ゖ].*|[\u4e00-\u9fff]{1,2}")


class Junction(NamedTuple):
    """Two sets of `Form`s, as plain numbers. A pair joins if `left.forms & right.follows`."""

    forms: int
    follows: int

    @property
    def is_complete(self) -> bool:
        return bool(self.forms & COMPLETE.value)

    def joins(self, right: "Junction") -> bool:
        return bool(self.forms & right.follows)


class _Reading(NamedTuple):
    pos: str
    subclass: str
    conjugation: str
    form: str
    lemma: str


class Misjoin(NamedTuple):
    text: str
    culprit: str
    """The key that a search must do without."""


def misjoins(keys: Sequence[str], posting: str = "") -> Iterator[Misjoin]:
    """Each place where the output `keys` doesn't conjugate.

    What the `posting` has too is excused, since MeCab cuts coinages such as がっつり into stems.
    """
    padded = [PAUSE, *keys, PAUSE]
    for before, key, after in zip(padded, keys, padded[2:], strict=False):
        if (found := _misjoin(before, key, after)) and not (
            found.text != key and found.text in posting
        ):
            yield found


def _misjoin(before: str, key: str, after: str) -> Misjoin | None:
    word = junction(key)
    if key == "た" and _AFTER_TAI_STEM.fullmatch(after):
        return None
    if not word.is_complete and not word.joins(junction(after)):
        is_command = key == "ませ" and before.endswith(("さい", "ゃい"))  # くださいませ
        if not is_command and not (_EMPHATIC.fullmatch(key) and not is_word(after)):
            return Misjoin(key + after if is_word(after) else key, key)
    elif junction(before).is_complete and not junction(before).joins(word):
        # A search can do without any particle more easily than without を.
        return Misjoin(before.strip() + key, before if key == "を" else key)
    elif before == "の" and after in _POLITE:
        # の marks a subject only in a clause before a noun, where verbs are plain.
        return Misjoin(before + key + after, key)
    return None


@lru_cache(maxsize=2**16)
def junction(key: str) -> Junction:
    return Junction(_forms(key).value, _follows(key).value)


def _forms(key: str) -> Form:
    if not is_word(key):
        # Anything can be quoted, and 〜 or ○ can stand for anything.
        return _ANY if key in CLOSERS or key in _WILDCARDS or key == '"' else Form.BREAK
    if key in _PARTICLES:
        return _PARTICLES[key]
    if _SLANG_STEM.fullmatch(key):
        return Form.WORD | Form.MASU | Form.TA | Form.NAI
    if not _MAY_INFLECT.fullmatch(key):
        return Form.WORD
    readings = _readings(key)
    # An ending's homographs are rare words: まし as a noun, ませ from 増す.
    endings = [r for r in readings if r.pos == "助動詞" and r.lemma in ("ます", "た", "たい")]
    return reduce(or_, map(_form_of, endings or readings)) if readings else _ANY


def _form_of(reading: _Reading) -> Form:
    pos, _, conjugation, form, lemma = reading
    if lemma in ("た", "だ", "です") and form in ("仮定形", "未然形"):
        return Form.WORD | Form.BA | Form.U  # たら, なら and でしょ need no ending.
    if form == "仮定形" and conjugation.startswith("五段"):
        return Form.BA | Form.MASU | Form.TA | Form.NAI  # 選べ is also the stem of 選べる.
    if form in _STEMS:
        return _STEMS[form]
    if form.startswith("未然") or (lemma == "ます" and form.startswith("命令")):
        return Form.NAI | Form.U
    if form == "連用タ接続":
        return Form.DA if conjugation.startswith(_VOICED) else Form.TA
    if form == "連用形" and lemma in ("ます", "です"):
        return Form.TA
    if form == "連用形":
        has_own_past_stem = conjugation.startswith("五段") and conjugation != "五段・サ行"
        return Form.WORD | Form.MASU | (0 if has_own_past_stem else Form.TA)
    if pos == "助動詞" and lemma in ("た", "たい") and form == "基本形":
        return Form.PREDICATE
    return Form.PARTICLE if pos == "助詞" else Form.WORD


def _follows(key: str) -> Form:
    if not is_word(key):
        return COMPLETE
    if key == "を":
        return COMPLETE & ~(Form.CASE | Form.OBJECT)
    if key in _PARTICLES:
        return COMPLETE & ~Form.OBJECT
    if key == "いう":
        return COMPLETE & ~Form.PREDICATE  # It quotes through と or って.
    if not _MAY_INFLECT.fullmatch(key):
        return COMPLETE | Form.PREFIX
    if _KANJI.fullmatch(key):
        # One kanji makes a compound with a stem, as in 切っ先.
        return COMPLETE | Form.PREFIX | Form.TA
    readings = _readings(key)
    endings = [
        _ENDINGS[r.lemma]
        for r in readings
        if r.lemma in _ENDINGS and (r.pos in ("助動詞", "助詞") or r.subclass in ("接尾", "非自立"))
    ]
    if not readings and JAPANESE.match(key):
        return _ANY
    if endings and _ONLY_ENDINGS.fullmatch(key):
        return reduce(or_, endings)
    is_function_word = any(r.pos in ("助動詞", "助詞") for r in readings)
    return reduce(or_, endings, COMPLETE if is_function_word else COMPLETE | Form.PREFIX)


class _Dictionary(threading.local):
    """A tagger can't be shared by threads."""

    def __init__(self) -> None:
        self.tagger: Any = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} --all-morphs")


_dictionary = cache(_Dictionary)


@lru_cache(maxsize=1)
def _readings(key: str) -> list[_Reading]:
    """Every entry that ipadic has for the word."""
    lines = _dictionary().tagger.parse(key).split("\n")
    entries = (line.partition("\t")[2].split(",") for line in lines if line.startswith(f"{key}\t"))
    readings = [_Reading(*entry[:2], *entry[4:7]) for entry in entries if entry[6] != "*"]
    # た is rarely the stem of たい, and that reading would let 作りた pass.
    return [r for r in readings if (key, r.lemma) != ("た", "たい")]
