"""Cleaned text to words: MeCab for Japanese, spaces and marks for English."""

import re
import threading
from collections.abc import Sequence
from typing import Literal

from jobmtl.text.mecab import open_tagger
from jobmtl.text.words import Words

Language = Literal["ja", "en"]

KANA = re.compile("[\u3041-\u30ff]")
# Every mark is a word of its own, so no text, not even `</s>`, can pass for a special token.
_WORD = re.compile(r"[^\W_]{1,64}|[\S\u3000]")
# MeCab's time grows with the square of a run of letters, and a long enough text crashes it.
_CHUNK = re.compile(r".{1,1000}(?:(?=\s)|(?<=。)|\Z)|.{1000}", re.DOTALL)
_WIDE_ALPHANUMERIC = re.compile("[０-９Ａ-Ｚａ-ｚ]")
_WIDE_OFFSET = ord("Ａ") - ord("A")
_SPACE_IN_JAPANESE = re.compile(r"\s(?<=[\u3001-\uffff]\s)\s*(?=[\u3001-\uffff])")
# The wide space is a word, so a line's end is one too, once for any number of blank lines.
_LINE_END = re.compile(r"\n(?![^\S\n]{0,9}\n)")


def detect_language(texts: Sequence[str]) -> Language:
    """MeCab copes with English but not the other way round, so a little Japanese decides."""
    japanese = sum(bool(KANA.search(text)) for text in texts)
    return "ja" if japanese >= 0.05 * len(texts) else "en"


class Tokenizer:
    """Safe to call from threads."""

    def __init__(self, language: Language, dictionary: str | None = None) -> None:
        self.language = language
        self.dictionary = dictionary
        self._thread = threading.local()

    def split(self, text: str, limit: int | None = None) -> Words:
        """The first `limit` words of a cleaned text, or all of them."""
        folded = self._fold(text)
        pieces: list[str] = []
        for chunk in _CHUNK.finditer(folded):
            pieces += words_in(self._put_spaces(chunk[0]))
            if limit is not None and len(pieces) >= limit:
                break
        return Words(text, folded, pieces[:limit])

    def spaced(self, text: str) -> str:
        """A whole text with spaces put in, for `words_in` to finish."""
        return " ".join(map(self._put_spaces, _CHUNK.findall(self._fold(text))))

    def _fold(self, text: str) -> str:
        """Offsets don't move."""
        if self.language == "ja":
            text = _fold_japanese(text)
        return _LINE_END.sub("\u3000", text)

    def _put_spaces(self, text: str) -> str:
        if self.language == "en":
            return text
        if not hasattr(self._thread, "tagger"):
            self._thread.tagger = open_tagger(self.dictionary)
        return str(self._thread.tagger.parse(text))


def words_in(spaced: str) -> list[str]:
    return _WORD.findall(spaced)


def _fold_japanese(text: str) -> str:
    """Make `１０` split as `10` does, and keep spaces that MeCab would drop."""
    text = _WIDE_ALPHANUMERIC.sub(lambda match: chr(ord(match[0]) - _WIDE_OFFSET), text)
    return _SPACE_IN_JAPANESE.sub(lambda match: "\u3000".ljust(len(match[0])), text)
