"""Language detection and word tokenization: MeCab for Japanese, a regex for English."""

import os
import re
import shlex
import threading
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Literal, Self

import fugashi
import ipadic
import numpy as np
from numpy.typing import NDArray

from jobmtl.errors import SettingsError
from jobmtl.text.names import NAME, may_have_name
from jobmtl.text.words import Words

Language = Literal["ja", "en"]

# Not ・ or ー, which English postings use as a bullet and a dash.
_KANA_LETTER = re.compile("[ぁ-ゖァ-ヺｦ-ｯｱ-ﾝ]")
_KANJI = re.compile("[\u4e00-\u9fff]")
# Each punctuation mark is a token, so no text, not even `</s>`, can produce a special token.
_WORD = re.compile(r"[^\W_]{1,64}|[\S\u3000]")
# `_segment` has put spaces around each name.
_NAME_OR_WORD = re.compile(rf"(?<![^ ]){NAME.pattern}(?![^ ])|{_WORD.pattern}", re.VERBOSE)
# MeCab's time grows with the square of a run of letters, and a long enough text crashes it.
_CHUNK = re.compile(r".{1,1000}(?:(?=\s)|(?<=。)|\Z)|.{1000}", re.DOTALL)
_WIDE_ALPHANUMERIC = re.compile("[０-９Ａ-Ｚａ-ｚ]")
_WIDE_OFFSET = ord("Ａ") - ord("A")
_SPACE_IN_JAPANESE = re.compile(r"\s(?<=[\u3001-\uffff]\s)\s*(?=[\u3001-\uffff])")
# Line ends become full-width spaces, which are tokens. A run of blank lines gives just one.
_LINE_END = re.compile(r"\n(?![^\S\n]{0,9}\n)")
# The largest index in `TokenizedTexts` that two bytes hold stands for every one from there on.
_RARE = 2**16 - 1


def detect_language(texts: Sequence[str]) -> Language:
    """A little Japanese decides: MeCab can split English, but the regex can't split Japanese."""
    return "ja" if sum(map(_is_japanese, texts)) >= 0.05 * len(texts) else "en"


def _is_japanese(text: str) -> bool:
    """It has kana, or at least half of its letters are kanji, as in 経理担当募集."""
    if _KANA_LETTER.search(text):
        return True
    kanji = len(_KANJI.findall(text))
    return kanji > 0 and 2 * kanji >= sum(map(str.isalpha, text))


class Tokenizer:
    """Thread-safe: each thread opens its own MeCab tagger."""

    def __init__(self, language: Language, dictionary: str | None = None) -> None:
        self.language = language
        self.dictionary = dictionary
        self._thread = threading.local()

    def split(self, text: str, limit: int | None = None) -> Words:
        """The first `limit` words of a cleaned text, or all of them."""
        folded = self.fold(text)
        pieces: list[str] = []
        for chunk in _CHUNK.finditer(folded):
            pieces += _words_in(self._segment(chunk[0]))
            if limit is not None and len(pieces) >= limit:
                break
        return Words(text, folded, pieces[:limit])

    def spaced(self, text: str) -> str:
        """The text with spaces between words. `_words_in` then splits off punctuation."""
        return " ".join(map(self._segment, _CHUNK.findall(self.fold(text))))

    def __reduce__(self) -> tuple[type[Self], tuple[Language, str | None]]:
        """Pickle only the settings, since a MeCab tagger can't be pickled."""
        return type(self), (self.language, self.dictionary)

    def fold(self, text: str) -> str:
        """Normalise a text for splitting, without changing any character's offset."""
        if self.language == "ja":
            # Make １０ split as 10 does, and keep the spaces that MeCab would drop.
            text = _WIDE_ALPHANUMERIC.sub(lambda match: chr(ord(match[0]) - _WIDE_OFFSET), text)
            text = _SPACE_IN_JAPANESE.sub(lambda match: "\u3000".ljust(len(match[0])), text)
        return _LINE_END.sub("\u3000", text)

    def _segment(self, text: str) -> str:
        parts, end = list[str](), 0
        for name in NAME.finditer(text) if may_have_name(text) else ():
            parts += self._parse(text[end : name.start()]), name[0]
            end = name.end()
        return " ".join([*parts, self._parse(text[end:])])

    def _parse(self, text: str) -> str:
        if self.language == "en":
            return text
        if not hasattr(self._thread, "tagger"):
            self._thread.tagger = open_tagger(self.dictionary)
        return str(self._thread.tagger.parse(text))


class TokenizedTexts:
    """Many cleaned texts, each tokenized once, when it is first asked for.

    A text is stored as indices into `spellings`. Common words appear early and so get small ones,
    which take two bytes each. The few large ones are stored apart.
    """

    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer) -> None:
        self._texts, self._tokenizer = texts, tokenizer
        self._numbering = _Numbering()
        self._common: list[bytes | None] = [None] * len(texts)
        self._rare = [b""] * len(texts)
        self.spellings = self._numbering.spellings
        """The distinct words of the texts tokenized so far, in order of first appearance."""

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[Words]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Words:
        """Equal to `tokenizer.split(texts[row])`."""
        pieces = list(map(self.spellings.__getitem__, self.numbers(row).tolist()))
        text = self._texts[row]
        return Words(text, self._tokenizer.fold(text), pieces)

    def numbers(self, row: int) -> NDArray[np.int32]:
        numbers = np.frombuffer(self._tokenized(row), dtype=np.uint16).astype(np.int32)
        if rare := self._rare[row]:
            numbers[numbers == _RARE] = np.frombuffer(rare, dtype="<i4")
        return numbers

    def completed(self) -> Self:
        """Tokenize every text now, so that the workers that get a copy don't each repeat it."""
        for row in range(len(self)):
            self._tokenized(row)
        return self

    def subset(self, rows: Sequence[int]) -> Self:
        """Some of the texts, already tokenized."""
        part = copy(self)
        part._texts = [self._texts[row] for row in rows]
        part._common = [self._tokenized(row) for row in rows]
        part._rare = [self._rare[row] for row in rows]
        return part

    def _tokenized(self, row: int) -> bytes:
        if (common := self._common[row]) is None:
            chunks = self._tokenizer.spaced(self._texts[row]).split(" ")
            numbers = np.frombuffer(b"".join(map(self._numbering.__getitem__, chunks)), "<i4")
            self._rare[row] = numbers[numbers >= _RARE].tobytes()
            common = self._common[row] = np.minimum(numbers, _RARE).astype(np.uint16).tobytes()
        return common


def open_tagger(dictionary: str | None = None) -> Any:
    """A MeCab tagger for the dictionary folder, or for ipadic. It isn't thread-safe."""
    arguments = ["-r", os.devnull, "-d", dictionary or ipadic.DICDIR, "-Owakati"]
    try:
        tagger = fugashi.GenericTagger(shlex.join(arguments))
    except RuntimeError:
        raise SettingsError(
            f"There is no MeCab dictionary in {dictionary}. "
            "Name the folder that holds its sys.dic and dicrc."
        ) from None
    charset = tagger.dictionary_info[0]["charset"]
    if charset.lower().replace("-", "") != "utf8":
        raise SettingsError(f"The dictionary in {dictionary} is {charset}. Compile it as UTF-8.")
    return tagger


def dictionary_identity(dictionary: str | None) -> str:
    """Identifies a dictionary by its size: paths vary, and a checksum could read a gigabyte."""
    info = open_tagger(dictionary).dictionary_info[0]
    return f"{info['size']} entries in {Path(info['filename']).stat().st_size} bytes"


def _words_in(segmented: str) -> list[str]:
    return (_NAME_OR_WORD if may_have_name(segmented) else _WORD).findall(segmented)


class _Numbering(dict[str, bytes]):
    """Maps a space-delimited chunk to its words' indices in `spellings`, adding any new words.

    The indices are packed as bytes, so that `bytes.join` encodes a text without a Python loop.
    """

    def __init__(self) -> None:
        self.spellings: list[str] = []
        self._numbers: dict[str, bytes] = {}

    def __missing__(self, chunk: str) -> bytes:
        words = _words_in(chunk)
        for word in words:
            if word not in self._numbers:
                self._numbers[word] = len(self.spellings).to_bytes(4, "little")
                self.spellings.append(word)
        self[chunk] = b"".join(map(self._numbers.__getitem__, words))
        return self[chunk]
