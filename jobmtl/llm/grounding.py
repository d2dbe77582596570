"""Faults that the filter doesn't look for, since no other generator can make them.

The filter lets any word pass that makes no claim. A large language model may also write about
something else altogether, leave out the job, or take a name from the examples that it was shown.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise

from jobmtl.guards.claims import read_headline
from jobmtl.guards.sentences import Document
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import wording
from jobmtl.schema import MAX_LINE_CHARS
from jobmtl.spans.starter import starter
from jobmtl.text.cleaning import visible_text

# A true paraphrase has more of its nouns in the posting than this.
_MIN_SHARE_FOUND = 1 / 3
_STEM_CHARS, _MAX_CHARS, _MAX_TITLE_WORDS = 5, 150, 10
# Signs of a job that the word lists lack, as in CTO候補募集 and "Chief of Staff".
_HIRES = re.compile(
    r"募集|採用|求[む人]|インターン|スタッフ|バイト|パート|社員|候補|担当|(?-i:[A-Z]{2,4})$"
    r"|\b(wanted|hiring|head|chief|lead|liaison|counsel|captain|judge|intern"
    r"|[a-z]{3,}(er|or|ist|ant|ian|ive|ee))\b",
    re.IGNORECASE,
)
# JSON, markup, an address, or a character that shows nothing.
_NOT_PROSE = re.compile(r"[{}`\\\ufffd]|</?[a-z]+[^<>]*>|://|\w@\w+\.\w", re.IGNORECASE)


def as_line(text: str) -> str:
    """What a model's text shows, as it would be read from a file."""
    return " ".join(visible_text(text[:MAX_LINE_CHARS]).splitlines())


def ungrounded(
    text: str, posting: Document, examples: Sequence[str], free: Container[str] = ()
) -> str:
    """Why `text` isn't about this posting, or else empty. `free` is the board's own wording."""
    if len(text) > _MAX_CHARS or _NOT_PROSE.search(text):
        return "It isn't one short line of plain text."
    if _should_name_a_job(examples) and not _names_a_job(text):
        return "It doesn't name the job."
    tokens = _tokens(text)
    nouns = [token for token in tokens if _says_something(token)]
    absent = [t for t in nouns if not _is_in(t, posting) and t.text not in free]
    found = sum(_is_in(token, posting) for token in nouns)
    if not found or found < _MIN_SHARE_FOUND * (found + len(absent)):
        return "It says too little that is in the posting."

    def is_new(token: Token) -> bool:
        """Jobs, skills and conditions are no names, and the filter has judged them."""
        is_known = token.term or token.text in free or token.is_in(wording().stock)
        return not (is_known or _is_in(token, posting))

    if borrowed := next(_borrowed(tokens, is_new, examples), None):
        return f"“{borrowed}” is in an example, and not in the posting."
    return ""


def is_job_title(text: str, posting: Document) -> bool:
    """A few words that name a job, or else that the posting has. A sentence is neither."""
    tokens = _tokens(text)
    if (
        len(tokens) > _MAX_TITLE_WORDS
        or text.endswith(tuple("。.!！?？"))
        or _NOT_PROSE.search(text)
    ):
        return False
    return _names_a_job(text) or posting.has(Document(text).text)


def _should_name_a_job(examples: Sequence[str]) -> bool:
    """Unless the board's own headlines seldom do, as a news site's don't."""
    return 2 * sum(bool(read_headline(text).job_names) for text in examples) >= len(examples)


def _names_a_job(text: str) -> bool:
    headline = read_headline(text)
    is_listed = any(t.term and t.term.kind in ("job", "work") for t in headline.tokens)
    return bool(is_listed or headline.job_names or _HIRES.search(text))


def _borrowed(
    tokens: Sequence[Token], is_new: Callable[[Token], bool], examples: Sequence[str]
) -> Iterator[str]:
    """A name may be a dictionary's word, as ミント is, or be made of several, as 快速配送 is."""
    shown, common = list(map(_tokens, examples)), starter().jobs.rankers.rarity
    words = {token.text for example in shown for token in example}
    for token in filter(_says_something, tokens):
        if token.text in words and token.lemma not in common and is_new(token):
            yield token.text
    pairs = {(first.text, second.text) for example in shown for first, second in pairwise(example)}
    for first, second in pairwise(tokens):
        is_compound = first.pos in ("noun", "prefix", "other") and _says_something(second)
        if is_compound and (first.text, second.text) in pairs and (is_new(first) or is_new(second)):
            yield first.text + second.text


def _tokens(text: str) -> list[Token]:
    return [token for sentence in Document(text) for token in sentence.tokens]


def _says_something(token: Token) -> bool:
    is_function_word = token.tags & {"非自立", "代名詞", "接尾"}
    return token.pos == "noun" and not (is_function_word or token.is_in(wording().stock))


def _is_in(token: Token, posting: Document) -> bool:
    """By its stem, so that "managing" has "manager"."""
    return posting.has(token.text[:_STEM_CHARS] if token.text.isascii() else token.text)
