"""How the audit and the form checks read a text.

They share nothing with decoding but MeCab, so that a blind spot there isn't one here too.
"""

import re
import unicodedata
from typing import NamedTuple

from jobmtl.text.tokenizer import open_tagger

_WORD_OR_MARK = re.compile(r"[^\W_]+|\S")
_KANA = re.compile("[ぁ-ー]+")
# No headline comes near this, and MeCab is slow on very long runs of letters.
_MAX_CHARS = 2000
_READINGS = 4


class Word(NamedTuple):
    text: str
    start: int
    end: int
    tags: tuple[str, ...]
    """ipadic's part of speech and inflection. Empty in English."""
    is_listed: bool
    """False where MeCab only guessed the tags."""

    def is_a(self, *tags: str) -> bool:
        return self.tags[: len(tags)] == tags


class Analyzer:
    def __init__(self, japanese: bool) -> None:
        self.japanese = japanese
        self._mecab = open_tagger() if japanese else None

    def words(self, text: str) -> list[Word]:
        """Marks are words too."""
        text = text[:_MAX_CHARS]
        if self._mecab is None:
            return [Word(m[0], *m.span(), (), False) for m in _WORD_OR_MARK.finditer(text)]
        words, end = [], 0
        for node in self._mecab(text):
            start = end + len(node.white_space)
            end = start + len(node.surface)
            words.append(Word(node.surface, start, end, tuple(node.feature), not node.is_unk))
        return words

    def is_common(self, text: str) -> bool:
        """Whether ipadic lists it as a noun, adjective or adverb that is no name."""
        readings = self._mecab.nbestToNodeList(text, _READINGS) if self._mecab else []
        # In kanji only nouns count, or the adverb 大分 would hide the prefecture.
        kinds = ("名詞", "形容詞", "副詞") if _KANA.fullmatch(text) else ("名詞",)
        return any(
            not node.is_unk and node.feature[0] in kinds and node.feature[1] != "固有名詞"
            for node, *others in readings
            if not others
        )


def narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    return narrow(text).lower()


def squeeze(text: str) -> str:
    """Without width, case and spaces."""
    return "".join(fold(text).split())
