"""Places, proper names and Latin-script words that a Japanese body lacks."""

import re
from collections.abc import Iterator, Sequence

from jobmtl.evaluation.claims.finding import Body, Finding, Kind
from jobmtl.evaluation.claims.latin import FILLERS, LATIN_WORD, SKILLS
from jobmtl.evaluation.claims.usage import KATAKANA_WORD, Usage
from jobmtl.evaluation.tagging import Tagger, Word

_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z\d ]*")
# ipadic takes 自社 for an organisation.
_PRONOUN = re.compile("[自当弊御貴他本各同]社")
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Anything shorter falls into two listed words by chance.
_SHORTEST_COMPOUND = 6


def unsupported_japanese_names(
    headline: str, words: Sequence[Word], body: Body, usage: Usage, tagger: Tagger
) -> Iterator[Finding]:
    for word in words:
        kind = _japanese_kind(word, usage)
        if kind and not body.mentions(word.text) and not _is_everyday(word, body, usage, tagger):
            yield Finding(kind, word.text, word.start, word.end)
    # A body may run together what the headline spaces, as in RubyonRails.
    whole = [run.span() for run in _LATIN_RUN.finditer(headline) if body.mentions(run[0])]
    for match in LATIN_WORD.finditer(headline):
        text = match[0]
        is_filler = text.lower() in FILLERS or len(set(text.lower())) == 1
        is_found = any(start <= match.start() and match.end() <= end for start, end in whole)
        if (text.lower() in SKILLS or not is_filler) and not is_found and body.lacks(text):
            yield Finding("term", text, *match.span())


def _japanese_kind(word: Word, usage: Usage) -> Kind | None:
    # One character is mostly a wrong tag, or short for something that the body spells out.
    if len(word.text) < 2 or word.text.isascii() or _PRONOUN.fullmatch(word.text):
        return None
    if word.is_listed and word.is_a("名詞", "固有名詞", "地域"):
        return "place"
    is_proper = word.is_listed and word.is_a("名詞", "固有名詞")
    if not KATAKANA_WORD.fullmatch(word.text):
        return "name" if is_proper else None
    # Two katakana are mostly a piece of a longer word, or a plain one written for effect.
    if len(word.text) == 2:
        return None
    is_coined = not word.is_listed and not usage.is_ordinary(word.text)
    return "name" if is_proper or is_coined else None


def _is_everyday(word: Word, body: Body, usage: Usage, tagger: Tagger) -> bool:
    """MeCab takes カレー for a place, and lists neither ヤバイ nor a compound like ハイスペック."""
    text = word.text
    if tagger.is_common(text):
        return True
    if not KATAKANA_WORD.fullmatch(text) or word.is_a("名詞", "固有名詞", "地域"):
        return False
    if tagger.is_common(text.translate(_TO_HIRAGANA)):
        return True

    def is_known(part: str) -> bool:
        return usage.is_ordinary(part) or body.mentions(part) or tagger.is_common(part)

    cuts = range(2, len(text) - 1) if len(text) >= _SHORTEST_COMPOUND else ()
    return any(is_known(text[:cut]) and is_known(text[cut:]) for cut in cuts)
