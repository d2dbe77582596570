"""Tokenization and normalisation for the audit.

The audit shares nothing with decoding but MeCab, so that the two don't have the same blind spots.
"""

import re
import unicodedata
from typing import NamedTuple

from jobmtl.text.tokenizer import open_tagger

_WORD_OR_MARK = re.compile(r"[^\W_]+|\S")
_KANA = re.compile("[ぁ-ー]+")
# No headline comes near this, and MeCab is slow on very long runs of letters.
_MAX_CHARS = 2000
_NBEST_PARSES = 4


class Word(NamedTuple):
    text: str
    start: int
    end: int
    tags: tuple[str, ...]
    """ipadic's part of speech and inflection. Empty in English."""
    is_listed: bool
    """Whether ipadic lists the word. If not, MeCab guessed the tags."""

    def is_a(self, *tags: str) -> bool:
        return self.tags[: len(tags)] == tags


class Analyzer:
    def __init__(self, japanese: bool) -> None:
        self.japanese = japanese
        self._mecab = open_tagger() if japanese else None

    def words(self, text: str) -> list[Word]:
        """Splits a text into words. Punctuation marks count as words."""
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
        """Whether ipadic lists the text as one common noun, adjective or adverb."""
        parses = self._mecab.nbestToNodeList(text, _NBEST_PARSES) if self._mecab else []
        # In kanji only nouns count, or the adverb 大分 would hide the prefecture.
        kinds = ("名詞", "形容詞", "副詞") if _KANA.fullmatch(text) else ("名詞",)
        return any(
            not node.is_unk and node.feature[0] in kinds and node.feature[1] != "固有名詞"
            for node, *others in parses
            if not others
        )


def nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    return nfkc(text).lower()


def fold_without_spaces(text: str) -> str:
    """The text folded (NFKC and lower case), and without whitespace."""
    return "".join(fold(text).split())
