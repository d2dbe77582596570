"""Companies' names. One from the training rows is a claim, even if it is made of common words."""

import re
import unicodedata
from collections.abc import Container, Iterator

from jobmtl.guards.mentions import Mention
from jobmtl.guards.sentences import Document

_LEGAL_FORM = re.compile(
    r"株式会社|有限会社|合同会社|\([株有同]\)|(一般|公益)?(社団|財団|医療|学校|社会福祉)法人"
    r"|\b(inc|llc|ltd|co|corp|corporation|limited|gmbh|plc)\b"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_MAX_NAME_WORDS = 8


def company_key(name: str) -> str:
    """A company's name, ignoring its legal form, width, case, spaces and punctuation."""
    return letters(_LEGAL_FORM.sub("", unicodedata.normalize("NFKC", name).lower()))


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)


def companies_in(headline: Document, known: Container[str]) -> Iterator[Mention]:
    """`known` holds `company_key`s."""
    for sentence in headline:
        words = [(i, token.text) for i, token in enumerate(sentence.tokens) if token.pos != "mark"]
        for start, (first, _) in enumerate(words):
            name = ""
            for last, word in words[start : start + _MAX_NAME_WORDS]:
                name += word.replace(" ", "")
                if name in known:
                    yield Mention(sentence, range(first, last + 1))
