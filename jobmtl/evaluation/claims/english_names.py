"""Places, proper names and skills that an English body lacks."""

import re
from collections.abc import Iterator

from jobmtl.evaluation.claims.finding import Body, Finding, Kind
from jobmtl.evaluation.claims.latin import FILLERS, LATIN_WORD, PLACE, SKILLS
from jobmtl.evaluation.claims.usage import Usage

_ODD_SHAPE = re.compile(r"[a-z][A-Z]|[\d+#]")
_ROMAN_NUMERAL = re.compile("[IVX]+")
_END_OF_JOB = re.compile(r"[,(/|@]| [-–—] | (?:at|for|in|of|to|with) | [IV\d]+\b", re.IGNORECASE)
_MAX_ACRONYM_LETTERS = 5


def unsupported_english_names(headline: str, body: Body, usage: Usage) -> Iterator[Finding]:
    for match in PLACE.finditer(headline):
        if body.lacks(match[0]):
            yield Finding("place", match[0], *match.span())
    # Blanked, so that the York of a supported New York isn't judged again.
    rest = PLACE.sub(lambda match: " " * len(match[0]), headline)
    for match in LATIN_WORD.finditer(rest):
        if (kind := _english_kind(match, usage)) and body.lacks(match[0]):
            yield Finding(kind, match[0], *match.span())


def _english_kind(match: re.Match[str], usage: Usage) -> Kind | None:
    word, headline = match[0], match.string
    if word.lower() in FILLERS or len(word) < 2 or _ROMAN_NUMERAL.fullmatch(word):
        return None
    if word.lower() in SKILLS or _ODD_SHAPE.search(word):
        return "term"
    if word.islower() or usage.is_ordinary(word):
        return None
    if word.isupper() and len(word) <= _MAX_ACRONYM_LETTERS and not headline.isupper():
        return "term"
    if re.search(r"(?:\bat|@) *$", headline[: match.start()]):
        return "name"
    # Bodies write Sergeant with a capital too, but a title's first part ends in the job itself.
    first_part = _END_OF_JOB.split(headline, maxsplit=1)[0].rstrip()
    return "name" if usage.is_name(word) and match.end() != len(first_part) else None
