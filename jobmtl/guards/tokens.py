"""A sentence's words with their parts of speech, by MeCab and ipadic whatever a model uses."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import fugashi
import ipadic

from jobmtl.guards.wording import Term, wording
from jobmtl.text.caching import word_cache

JAPANESE = re.compile("[\u3041-\u30fa\u4e00-\u9fff]")
KATAKANA = re.compile("[ァ-ヶー]{2,}")

# MeCab would cut C++, .NET and Node.js apart.
_LATIN_WORD = r"(?<![a-z0-9.])\.net\b|[a-z][a-z0-9]*(?:\.(?:js|net)\b|\+\+|#|['’]t\b)?"
_LATIN = re.compile(_LATIN_WORD, re.ASCII)
# A hyphen between two words is read as a space.
_ENGLISH = re.compile(rf"(?:{_LATIN_WORD})(?!\w)|401\(?k\)?|\d+|[^\W\d_]+|(?<!\w)-|-(?!\w)|[^\s-]")
# A cross after a word is a table's "no". Between two words it is "and".
_CROSS = re.compile(r"[×✕](?! ?\w)")
_WEEKEND = re.compile(
    "土(?:曜日?)?[・、,/ と]*日(?:曜日?)?(?P<holidays>[・、,/ と)]*祝(?:祭?日)?)?"
)
_AFTER_A_NOUN = frozenset([*"はもがのを!/|】)", "なし", "あり"])
_MAX_LISTED_TOKENS = 6
# An employer's postings repeat sentences, and both the filter and `spans` read each posting's.
SENTENCES_CACHED = 2**12
_PARTS_OF_SPEECH = {
    "名詞": "noun",
    "接頭詞": "prefix",
    "動詞": "verb",
    "形容詞": "adjective",
    "助動詞": "auxiliary",
    "助詞": "particle",
    "記号": "mark",
}


class _Word(NamedTuple):
    """A `Token` without its place, which can be cached."""

    text: str
    lemma: str
    pos: str
    tags: frozenset[str]
    term: Term | None


@dataclass(slots=True)
class Token:
    start: int
    end: int
    text: str
    lemma: str
    pos: str
    """One of `_PARTS_OF_SPEECH`, or "other". An English word is a "noun", as it isn't tagged."""
    tags: frozenset[str]
    """ipadic's finer classes and inflected form, such as 固有名詞; and "unknown" or "latin"."""
    term: Term | None

    @property
    def is_number(self) -> bool:
        return "数" in self.tags or self.text[0].isdigit()

    @property
    def name(self) -> str:
        """The same for a term's synonyms, and for an English word and its plural."""
        return self.term.name if self.term else self.text.removesuffix("s")

    def is_in(self, words: frozenset[str]) -> bool:
        return self.text in words or self.lemma in words


class _Taggers(threading.local):
    """A tagger can't be shared by threads."""

    def __init__(self) -> None:
        self.words: Any = fugashi.GenericTagger(ipadic.MECAB_ARGS)
        # Without this limit, バックエンドエンジニア is one unknown word.
        self.parts: Any = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} --max-grouping-size=1")


_taggers = cache(_Taggers)


@lru_cache(maxsize=SENTENCES_CACHED)
def tokenize(text: str) -> list[Token]:
    """`text` is folded and in lower case. A listed expression, such as 土日祝, is one token.

    Equal sentences share their tokens, so callers must not change them.
    """
    if JAPANESE.search(text):
        text = _CROSS.sub("無", text)
        tokens = _with_verbal_nouns(list(_japanese(text)))
    else:
        tokens = _english_tokens(text)
    return list(_with_listed_joined(tokens, text))


def mecab_lines(text: str) -> list[str]:
    """A line for each word: its text, a tab, and ipadic's features."""
    return str(_taggers().words.parse(text)).split("\n")[:-1]


def _word(text: str, pos: str = "noun", *tags: str, lemma: str | None = None) -> _Word:
    terms = wording().terms
    if lemma not in (None, text) and text in terms and lemma not in terms:
        pos, lemma = "noun", text  # MeCab takes まかない for a verb.
    return _Word(text, lemma or text, pos, frozenset(tags), terms.get(lemma or text))


def _english_tokens(text: str) -> list[Token]:
    tokens, offset = [], 0
    for chunk in text.split(" "):
        for start, end, (spelling, lemma, pos, tags, term) in _english_words_in(chunk):
            tokens.append(Token(offset + start, offset + end, spelling, lemma, pos, tags, term))
        offset += len(chunk) + 1
    return tokens


@word_cache
def _english_words_in(chunk: str) -> tuple[tuple[int, int, _Word], ...]:
    """What lies between two spaces is read alike wherever it stands."""
    return tuple((*match.span(), _english(match[0])) for match in _ENGLISH.finditer(chunk))


@word_cache
def _english(text: str) -> _Word:
    terms = wording().terms
    lemma = text[:-1] if text not in terms and text[-1] == "s" and text[:-1] in terms else text
    return _word(text, "noun" if text.strip(".")[:1].isalnum() else "mark", lemma=lemma)


def _japanese(text: str) -> Iterator[Token]:
    """The tokens cover every character but spaces."""
    parsed = covered = 0
    for node in mecab_lines(text):
        for word in _words_in(node):
            start = text.find(word.text, parsed)
            parsed = start + len(word.text)
            # MeCab splits a Latin name at each digit or mark. Its first part stands for it all.
            if parsed <= covered:
                continue
            if start < covered:
                start, word = covered, _english(text[covered:parsed])
            elif word.text.isascii() and (name := _LATIN.match(text, start)):
                word = _word(name[0], "noun", "latin") if name.end() >= parsed else word
            covered = start + len(word.text)
            yield Token(start, covered, *word)


@word_cache
def _words_in(node: str) -> tuple[_Word, ...]:
    """`node` is a line of MeCab's output."""
    text, _, features = node.partition("\t")
    pos, *tags, lemma = features.split(",")[:7]
    if not text.isalnum() and not JAPANESE.search(text):
        # ipadic takes marks that it doesn't know for nouns.
        return tuple(_word(mark, "mark") for mark in text)
    pos = _PARTS_OF_SPEECH.get(pos, "other")
    if lemma != "*":
        return (_word(text, pos, *tags, lemma=lemma),)
    if len(text) > 2 and KATAKANA.search(text):
        return tuple(_katakana_parts(text))
    return (_word(text, pos, *tags, "unknown"),)


def _katakana_parts(text: str) -> Iterator[_Word]:
    """An unknown compound's known words, and what lies between them: ミナセ|エンジニア."""

    def is_known(node: Any) -> bool:
        is_common = not node.is_unk and "固有名詞" not in node.feature
        return node.surface == "・" or (len(node.surface) > 2 and is_common)

    nodes = [(node.surface, is_known(node)) for node in _taggers().parts(text)]
    for known, run in groupby(nodes, key=lambda node: node[1]):
        parts = [part for part, _ in run]
        if known:
            yield from (_word(part, "mark" if part == "・" else "noun") for part in parts)
        else:
            yield _word("".join(parts), "noun", "unknown")


def _with_verbal_nouns(tokens: list[Token]) -> list[Token]:
    """ipadic takes 泊まり込み for a verb even where only a noun can stand."""
    for index, token in enumerate(tokens):
        if token.pos == "verb" and len(token.text) > 2 and {"連用形", "自立"} <= token.tags:
            following = tokens[index + 1 : index + 2]
            if all(word.pos == "noun" or word.text in _AFTER_A_NOUN for word in following):
                tokens[index] = Token(token.start, token.end, *_word(token.text))
    return tokens


def _with_listed_joined(tokens: list[Token], text: str) -> Iterator[Token]:
    listed, prefixes, index = wording().listed, _listed_prefixes(), 0
    while index < len(tokens):
        token, first = tokens[index], index
        if token.text[0] == "土" and (days := _WEEKEND.match(text, token.start)):
            index = max(n for n in range(first, len(tokens)) if tokens[n].start < days.end())
            end, lemma = tokens[index].end, "土日祝" if days["holidays"] else "土日"
            token = Token(token.start, end, *_word(text[token.start : end], lemma=lemma))
        elif token.text in prefixes:
            for last in range(first + 1, min(first + _MAX_LISTED_TOKENS, len(tokens))):
                start, end = tokens[first].start, tokens[last].end
                joined = text[start:end].replace("-", " ")
                if (lemma := joined if joined in listed else joined.removesuffix("s")) in listed:
                    token, index = Token(start, end, *_word(joined, lemma=lemma)), last
                if joined not in prefixes:
                    break
        yield token
        index += 1


@cache
def _listed_prefixes() -> frozenset[str]:
    return frozenset(word[:end] for word in wording().listed for end in range(1, len(word)))
