"""Known companies that a headline names and its body doesn't."""

import re
from collections.abc import Iterator, Sequence, Set

from jobmtl.evaluation.claims.finding import Body, Finding, letters
from jobmtl.evaluation.claims.usage import Usage
from jobmtl.evaluation.tagging import Word, fold

_LEGAL_FORM = re.compile(
    r"(?:株式|有限|合同|合資|合名)会社|\([株有同]\)|(?:一般|公益)?(?:社団|財団|医療|学校|社会福祉|npo)法人"
    r"|\b(?:inc|llc|llp|ltd|plc|gmbh|corp|corporation|co)\b\.?(?=[\s,.]*(?:ltd\.?)?$)"
)
_MAX_NAME_WORDS = 10


def company_key(name: str) -> str:
    """The same for 株式会社ＡＢＣ and ABC Inc."""
    return letters(_LEGAL_FORM.sub("", fold(name))) or letters(name)


def unsupported_companies(
    headline: str, words: Sequence[Word], body: Body, companies: Set[str], usage: Usage
) -> Iterator[Finding]:
    """`companies` holds keys. The longest name at a word wins."""
    keys = [letters(word.text) for word in words]
    free = 0
    for first in range(len(words) if companies else 0):
        if first < free or not keys[first]:
            continue
        for last in reversed(range(first, min(first + _MAX_NAME_WORDS, len(words)))):
            if not keys[last] or "".join(keys[first : last + 1]) not in companies:
                continue
            start, end, free = words[first].start, words[last].end, last + 1
            is_plain = first == last and _is_plain_word(words[first], usage)
            is_named = not is_plain or _LEGAL_FORM.search(headline.lower())
            if is_named and not body.mentions(headline[start:end]):
                yield Finding("company", headline[start:end], start, end)
            break


def _is_plain_word(word: Word, usage: Usage) -> bool:
    """Companies are called 未来 and Target, and not every use of those words means them."""
    is_other_than_noun = word.is_listed and not word.is_a("名詞")
    return len(word.text) < 2 or is_other_than_noun or usage.is_ordinary(word.text)
