"""Finds companies, places, proper names and skills that a headline has and its body lacks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import Annotated

from pydantic import BaseModel, PlainSerializer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jobmtl.evaluation.audit.findings import Body, Finding, Kind, letters
from jobmtl.evaluation.audit.morphology import Analyzer, Word, fold, nfkc
from jobmtl.schema import Posting
from jobmtl.text.caching import word_cache

# Saved in sorted order, so that equal models give equal files.
_WordSet = Annotated[frozenset[str], PlainSerializer(lambda words: sorted(words))]

_KATAKANA_WORD = re.compile("[ァ-ヺ][ァ-ヺー]+")
_JAPANESE_WORD = re.compile(f"{_KATAKANA_WORD.pattern}|[一-鿿]{{2,}}")
_ENGLISH_WORD = re.compile(r"(?<![\w@./])[A-Za-z]{2,}(?![\w@]|\.\w)")
_MID_SENTENCE_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+")
_MAX_WORDS = 50_000
# Even a name is sometimes in lower case, by mistake or in another sense (Excel, to excel).
_LOWER_CASE_SHARE = 0.05
_COMMON_SHARE, _COMMON_COUNT = 0.005, 5
_SUFFIX = re.compile(r"(?<=\w{4})(?:ies|ing|ions?|ers?|ors?|ists?|ed|es|al|[sey])$")
_LATIN_TERM = re.compile(
    r"(?i:\.net(?![a-z]))|(?<![A-Za-zÀ-ɏ\d])[A-Za-z](?:[A-Za-zÀ-ɏ\d]|(?<=\d)\.(?=\d)|\.(?=js))*(?:\+\+|#)?"
)
# Headline shorthand that names nothing. "Go" and "IT" do name something.
_FILLERS = {*ENGLISH_STOP_WORDS, "ok", "ng", "vs", "vol", "new", "get", "sr", "jr"} - {"go", "it"}
# Names that are also everyday words (Reading, Mobile, Swift) are left out of both lists.
_PLACE_LIST = """
Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware, Florida, Georgia,
Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine, Maryland, Massachusetts,
Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada, New Hampshire, New Jersey,
New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma, Oregon, Pennsylvania,
Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont, Virginia, Washington,
Wisconsin, Wyoming, Atlanta, Austin, Boston, Bronx, Brooklyn, Chicago, Dallas, Denver, Detroit,
Houston, Los Angeles, Manhattan, Miami, Philadelphia, Queens, San Diego, San Francisco, Seattle,
Staten Island, Amsterdam, Bangalore, Berlin, Dubai, Dublin, Edinburgh, Hong Kong, London, Madrid,
Manchester, Melbourne, Montreal, Mumbai, Munich, Osaka, Paris, Seoul, Shanghai, Singapore, Sydney,
Tokyo, Toronto, Vancouver, Africa, Asia, Australia, Brazil, Canada, China, Europe, France, Germany,
India, Ireland, Italy, Japan, Mexico, Spain
"""
_SKILL_LIST = """
android, angular, aws, azure, c, cobol, django, docker, excel, figma, golang, hadoop, html, java,
javascript, kotlin, kubernetes, linux, oracle, perl, photoshop, php, python, r, rails, react, ruby,
salesforce, sap, scala, sql, tableau, terraform, typescript, unix, vue
"""
_PLACE = re.compile(rf"\b(?:{'|'.join(map(str.strip, _PLACE_LIST.split(',')))})\b", re.IGNORECASE)
_SKILLS = frozenset(map(str.strip, _SKILL_LIST.split(",")))

_LEGAL_FORM = re.compile(
    r"(?:株式|有限|合同|合資|合名)会社|\([株有同]\)|(?:一般|公益)?(?:社団|財団|医療|学校|社会福祉|npo)法人"
    r"|\b(?:inc|llc|llp|ltd|plc|gmbh|corp|corporation|co)\b\.?(?=[\s,.]*(?:ltd\.?)?$)"
)
_MAX_NAME_WORDS = 10
_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z\d ]*")
# ipadic tags 自社 ("our company") and the like as an organisation's name.
_PRONOUN = re.compile("[自当弊御貴他本各同]社")
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# A shorter katakana word would split into two known words by chance.
_SHORTEST_COMPOUND = 6
_TERM_SHAPE = re.compile(r"[a-z][A-Z]|[\d+#]")
_ROMAN_NUMERAL = re.compile("[IVX]+")
_END_OF_JOB = re.compile(r"[,(/|@]| [-–—] | (?:at|for|in|of|to|with) | [IV\d]+\b", re.IGNORECASE)
_MAX_ACRONYM_LETTERS = 5


class WordUsage(BaseModel):
    """Which words are ordinary and which are names, as the training postings use them.

    Capitals mean nothing in a Title Case headline, and ipadic only guesses at unlisted katakana.
    """

    ordinary: _WordSet = frozenset()
    names: _WordSet = frozenset()
    """English words that bodies write with a capital even inside a sentence."""

    @classmethod
    def fit(cls, postings: Sequence[Posting], japanese: bool) -> "WordUsage":
        job_words = {
            word
            for posting in postings
            for word in (_JAPANESE_WORD if japanese else _ENGLISH_WORD).findall(
                fold(posting.phrase or "")
            )
        }
        if japanese:
            return cls(ordinary=frozenset(job_words | _common_words(postings)))
        lower, capital = Counter[str](), Counter[str]()
        for posting in postings:
            words = set(_ENGLISH_WORD.findall(posting.body))
            lower.update({_stem(word) for word in words if word.islower()})
            capital.update(set(map(_stem, set(_MID_SENTENCE_CAPITAL.findall(posting.body)))))
        ordinary = set(map(_stem, job_words)) | {
            word
            for word, count in lower.most_common(_MAX_WORDS)
            if count >= _LOWER_CASE_SHARE * capital[word]
        }
        names = {word for word, _ in capital.most_common(_MAX_WORDS)} - ordinary
        return cls(ordinary=frozenset(ordinary), names=frozenset(names))

    def is_ordinary(self, word: str) -> bool:
        return _stem(word) in self.ordinary

    def is_name(self, word: str) -> bool:
        return _stem(word) in self.names


def bare_company_name(name: str) -> str:
    """The name without its legal form: 株式会社ＡＢＣ and ABC Inc. both give "abc"."""
    return letters(_LEGAL_FORM.sub("", fold(name))) or letters(name)


def unsupported_companies(
    headline: str, words: Sequence[Word], body: Body, companies: Set[str], usage: WordUsage
) -> Iterator[Finding]:
    """Finds known companies by longest match. `companies` come from `bare_company_name`."""
    keys = [letters(word.text) for word in words]
    resume_at = 0
    for first in range(len(words) if companies else 0):
        if first < resume_at or not keys[first]:
            continue
        for last in reversed(range(first, min(first + _MAX_NAME_WORDS, len(words)))):
            if not keys[last] or "".join(keys[first : last + 1]) not in companies:
                continue
            start, end, resume_at = words[first].start, words[last].end, last + 1
            is_plain = first == last and _is_plain_word(words[first], usage)
            is_named = not is_plain or _LEGAL_FORM.search(headline.lower())
            if is_named and not body.mentions(headline[start:end]):
                yield Finding("company", headline[start:end], start, end)
            break


def unsupported_japanese_names(
    headline: str, words: Sequence[Word], body: Body, usage: WordUsage, analyzer: Analyzer
) -> Iterator[Finding]:
    for word in words:
        kind = _japanese_kind(word, usage)
        if kind == "place" and _is_in_another_place(word, headline, body):
            yield Finding(kind, word.text, word.start, word.end)
        if kind and not body.mentions(word.text) and not _is_everyday(word, body, usage, analyzer):
            yield Finding(kind, word.text, word.start, word.end)
    # A body may run together what the headline spaces, as in RubyonRails.
    supported = [run.span() for run in _LATIN_RUN.finditer(headline) if body.mentions(run[0])]
    for match in _LATIN_TERM.finditer(headline):
        text = match[0]
        is_filler = text.lower() in _FILLERS or len(set(text.lower())) == 1
        is_found = any(start <= match.start() and match.end() <= end for start, end in supported)
        if (text.lower() in _SKILLS or not is_filler) and not is_found and body.lacks(text):
            yield Finding("term", text, *match.span())


def unsupported_english_names(headline: str, body: Body, usage: WordUsage) -> Iterator[Finding]:
    for match in _PLACE.finditer(headline):
        if body.lacks(match[0]):
            yield Finding("place", match[0], *match.span())
    # Blank out the places, so that the York of a supported New York isn't checked again.
    rest = _PLACE.sub(lambda match: " " * len(match[0]), headline)
    for match in _LATIN_TERM.finditer(rest):
        if (kind := _english_kind(match, usage)) and body.lacks(match[0]):
            yield Finding(kind, match[0], *match.span())


def _is_plain_word(word: Word, usage: WordUsage) -> bool:
    """Whether a company's name is also an everyday word, as 未来 and Target are."""
    is_other_than_noun = word.is_listed and not word.is_a("名詞")
    return len(word.text) < 2 or is_other_than_noun or usage.is_ordinary(word.text)


def _japanese_kind(word: Word, usage: WordUsage) -> Kind | None:
    # A one-character name is usually mistagged, or short for something that the body spells out.
    if len(word.text) < 2 or word.text.isascii() or _PRONOUN.fullmatch(word.text):
        return None
    if word.is_listed and word.is_a("名詞", "固有名詞", "地域"):
        return "place"
    is_proper = word.is_listed and word.is_a("名詞", "固有名詞")
    if not _KATAKANA_WORD.fullmatch(word.text):
        return "name" if is_proper else None
    # Two katakana are usually part of a longer word, or an ordinary word in katakana for effect.
    if len(word.text) == 2:
        return None
    is_coined = not word.is_listed and not usage.is_ordinary(word.text)
    return "name" if is_proper or is_coined else None


def _is_in_another_place(place: Word, headline: str, body: Body) -> bool:
    """京都 isn't in 東京都, nor インド in インドネシア. 東大阪 is in 大阪, but not in 大阪市."""
    name = headline[place.start : place.end + headline.startswith("市", place.end)]
    mentions = list(body.find_word(name))
    for before, _, after, _ in mentions:
        if headline.endswith(before[-1:] or "\n", 0, place.start):
            return False
        words = body.analyzer.words(before + name + after)
        whole = next((word for word in words if word.end > len(before)), place)
        is_longer = whole.start < len(before) or _KATAKANA_WORD.fullmatch(whole.text[len(name) :])
        is_inside = is_longer and whole.is_listed and whole.is_a("名詞", "固有名詞", "地域")
        if not (name.endswith(("市", "京都")) if before.endswith(tuple("東西南北")) else is_inside):
            return False
    return bool(mentions)


def _is_everyday(word: Word, body: Body, usage: WordUsage, analyzer: Analyzer) -> bool:
    """Catches false names: MeCab tags カレー as a place, and lacks ヤバイ and ハイスペック."""
    text = word.text
    if analyzer.is_common(text):
        return True
    if not _KATAKANA_WORD.fullmatch(text) or word.is_a("名詞", "固有名詞", "地域"):
        return False
    if analyzer.is_common(text.translate(_TO_HIRAGANA)):
        return True

    def is_known(part: str) -> bool:
        return usage.is_ordinary(part) or body.mentions(part) or analyzer.is_common(part)

    cuts = range(2, len(text) - 1) if len(text) >= _SHORTEST_COMPOUND else ()
    return any(is_known(text[:cut]) and is_known(text[cut:]) for cut in cuts)


def _english_kind(match: re.Match[str], usage: WordUsage) -> Kind | None:
    word, headline = match[0], match.string
    if word.lower() in _FILLERS or len(word) < 2 or _ROMAN_NUMERAL.fullmatch(word):
        return None
    if word.lower() in _SKILLS or _TERM_SHAPE.search(word):
        return "term"
    if word.islower() or usage.is_ordinary(word):
        return None
    if word.isupper() and len(word) <= _MAX_ACRONYM_LETTERS and not headline.isupper():
        return "term"
    if re.search(r"(?:\bat|@) *$", headline[: match.start()]):
        return "name"
    # Bodies also capitalise jobs (Sergeant), so skip the word that ends the title's first part.
    first_part = _END_OF_JOB.split(headline, maxsplit=1)[0].rstrip()
    return "name" if usage.is_name(word) and match.end() != len(first_part) else None


@word_cache
def _stem(word: str) -> str:
    """Strips an English suffix, so that "inspections" and "Inspector" count as one word."""
    return _SUFFIX.sub("", word.lower())


def _common_words(postings: Sequence[Posting]) -> set[str]:
    """Words that many companies use. Each counts once, as a large one repeats its own brands."""
    uses = {
        (word, posting.company or row)
        for row, posting in enumerate(postings)
        for word in _JAPANESE_WORD.findall(nfkc(posting.body))
    }
    min_count = max(_COMMON_COUNT, _COMMON_SHARE * len({company for _, company in uses}))
    counts = Counter(word for word, _ in uses)
    return {word for word, count in counts.items() if count >= min_count}
