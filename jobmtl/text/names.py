"""Names that have punctuation in them, such as C#, C++, .NET and Node.js. Each is one word."""

import re

from jobmtl.text.caching import word_cache

_SHARP, _PLUS, _DOT = "[#＃♯]", "[+＋]", "[.．]"
_LIBRARIES = "node|vue|react|next|nuxt|nest|angular|express|ember|backbone|three|chart|d3"
# A full stop may lack its space, as in "team.Net pay" or "skills.JS too". So the part before a dot
# must be a known one, unless the rest is the lower-case js that no sentence starts with.
NAME = re.compile(
    rf"""(?<![A-Za-z0-9])(?:
        (?:
            (?i:(?:asp|vb|ado|ml|microsoft|[cf]{_SHARP}){_DOT}net|(?:{_LIBRARIES}){_DOT}js)
            |(?i:socket{_DOT}io)
            |[A-Za-z][A-Za-z0-9]{{0,19}}{_DOT}js
            |(?<!{_DOT}){_DOT}NET
            |(?<![.．)\]%'"]){_DOT}[Nn]et
        )(?:(?![A-Za-z])|(?=Core|Framework|MVC))
        |[A-Za-z]{{1,10}}{_PLUS}{_PLUS}(?!{_PLUS})
        |(?i:(?:visual|v)?c|f){_SHARP}(?![0-9]{{3}})
        |[JQX]{_SHARP}(?![0-9])
        |(?:A|Network|Security|LGBTQ|LGBTQIA){_PLUS}(?![\w+＋])
    )""",
    re.VERBOSE,
)
_HINT = re.compile("[.．](?:[jJ][sS]|[nN][eE][tT]|[iI][oO])")
_KEY = re.compile(r"(?:[a-z][a-z0-9#♯]*)?\.(?:net|js|io)|[a-z]+(?:[#♯]|\+\+?)")


def may_have_name(text: str) -> bool:
    """Many times as quick as searching for `NAME`."""
    return any(mark in text for mark in "#+＃＋♯") or bool(_HINT.search(text))


@word_cache
def is_word(key: str) -> bool:
    """Whether a token's key is a word or a number, and not a mark. Use it in place of `isalnum`."""
    return key.isalnum() or bool(_KEY.fullmatch(key))


def capitalized(word: str) -> str:
    """A lower-case word as a title spells it: Nurse, Node.js, ASP.NET."""
    stem, dot, suffix = word.partition(".")
    if suffix == "net":
        return f"{stem.upper() if len(stem) <= 3 else stem.capitalize()}{dot}NET"
    return word.capitalize()
