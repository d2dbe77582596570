"""The words that a Japanese posting has only as part of something longer, such as 化 in 自動化.

Whole words in a compound aren't among them: Webエンジニア may be shortened to エンジニア.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from jobmtl.guards.tokens import mecab_lines
from jobmtl.text.words import key_of

# MeCab drops spaces, so they become marks. It is slow on long runs of letters, so texts are cut.
_SPACE = "\u3000"
_CHUNK = re.compile(rf".{{1,1000}}(?:(?<=[。{_SPACE}])|\Z)|.{{1000}}", re.DOTALL)
_SCRIPTS = re.compile(
    "(?P<kanji>[\u4e00-\u9fff])|(?P<katakana>[ァ-ヶー]+)|(?P<ascii>[a-z]{1,2}|[0-9]+)"
)
_STEM_FORMS = ("未然", "連用", "仮定形")
# Shorter katakana beside more katakana is a piece that MeCab cut from an unknown word: スマ|ホ.
_MIN_KATAKANA_WORD = 3


class BoundWords(NamedTuple):
    continuations: frozenset[str]
    """Suffixes, and the later pieces of a word or a name."""
    starts: frozenset[str]
    """Prefixes, numbers before their counters, and the earlier pieces of a word or a name."""
    stems: frozenset[str]
    """Inflected forms that don't end a sentence."""


class _Part(NamedTuple):
    key: str
    role: str = ""
    """One of "noun", "number", "prefix", "suffix" and "stem", or empty."""
    script: str | None = None
    is_piece: bool = False
    """It is no word by itself where it touches another in its script."""


def bound_words(text: str) -> BoundWords:
    pairs = set(pairwise(_lines(text)))
    continuations, starts, stems = set[str](), set[str](), set[str]()
    free_left, free_right, not_stems = set[str](), set[str](), set[str]()
    for left, right in ((_part(one), _part(other)) for one, other in pairs):
        (continuations if _continues(left, right) else free_left).add(right.key)
        (starts if _starts(left, right) else free_right).add(left.key)
        (stems if left.role == "stem" else not_stems).add(left.key)
    return BoundWords(
        frozenset(continuations - free_left),
        frozenset(starts - free_right),
        frozenset(stems - not_stems),
    )


def _continues(left: _Part, right: _Part) -> bool:
    if not (left.role and right.role):
        return False
    return right.role == "suffix" or (right.is_piece and left.script == right.script)


def _starts(left: _Part, right: _Part) -> bool:
    if not (left.role and right.role):
        return False
    if right.role == "suffix":
        return left.role in ("number", "prefix")  # 営業職 may be shortened to 営業.
    return left.role == "prefix" or (left.is_piece and left.script == right.script)


def _lines(text: str) -> Iterator[str]:
    yield ""
    for chunk in _CHUNK.findall(text.replace(" ", _SPACE)):
        yield from mecab_lines(chunk)
    yield ""


@lru_cache(maxsize=2**16)
def _part(line: str) -> _Part:
    text, _, features = line.partition("\t")
    key = key_of(text)
    if not key.isalnum():
        return _Part(key)
    pos, subclass, *_, form, lemma = features.split(",")[:7]
    if pos not in ("名詞", "接頭詞"):
        return _Part(key, "stem" if form.startswith(_STEM_FORMS) else "")
    role = "prefix" if pos == "接頭詞" else {"接尾": "suffix", "数": "number"}.get(subclass, "noun")
    script = match.lastgroup if (match := _SCRIPTS.fullmatch(key)) else None
    if script == "katakana":
        is_name = subclass == "固有名詞" and lemma != "*"
        return _Part(key, role, script, is_name or len(key) < _MIN_KATAKANA_WORD)
    return _Part(key, role, script, script is not None)
