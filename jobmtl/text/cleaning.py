"""Removes HTML and invisible characters, and maps offsets in the result back to the raw text."""

import html.entities
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence

from jobmtl.errors import DataError
from jobmtl.schema import checked_body

_BLOCKS = "p|br|hr|div|li|[uod]l|d[td]|h[1-6]|tr|table|section|article|blockquote|pre|header|footer"
_INLINE = "a|b|i|u|em|strong|span|font|t[dh]|html|body"
# Plain text can contain <応募資格> or List<String>, so an opening tag alone doesn't prove HTML.
_IS_MARKUP = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})\s*>|<br\s*/?>|^\s*<(?:p|li)>", re.IGNORECASE)
_ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});"
# An unclosed comment, script or style runs to the end, as in a browser. This keeps matching linear.
_HIDDEN = "|".join(
    rf"{start}.*?(?:{end}|\Z)"
    for start, end in [
        ("<!--", "-->"),
        *((rf"<{tag}\b[^<>]*>", rf"</{tag}\s*>") for tag in ("script", "style")),
    ]
)
_TAG = rf"{_HIDDEN}|</?[a-z][a-z0-9:-]*+(?:[\s/][^<>]*+)?>|<[!?][a-z][^<>]*+>"
_ENTITIES = re.compile(_ENTITY)
_TAGS_OR_ENTITY = re.compile(
    rf"(?:(?<!\s)\s++)?(?:(?:{_TAG})\s*+)++|{_ENTITY}", re.IGNORECASE | re.DOTALL | re.ASCII
)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS})\b", re.IGNORECASE)
_CELL_OR_SPACE = re.compile(r"</?t[dh]\b|(?:^|>)\s", re.IGNORECASE)
# Some APIs escape their HTML again, so one pass isn't enough.
_MAX_PASSES = 3

_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
# MeCab stops at a NUL, and a lone surrogate can't be encoded.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"
_ACCENTS = "\u0300-\u036f\u3099\u309a"

_LINE_BREAK = re.compile("\r\n?|[\x85\u2028\u2029]")
_ZERO_WIDTH = re.compile(f"[{_INVISIBLE}]")
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")
_UNCLEAN = re.compile(f"[{_INVISIBLE}{_CONTROLS}\u2028\u2029]")
# NFC alone would also replace variant kanji that people's and companies' names depend on.
_DECOMPOSED = re.compile(f".[{_ACCENTS}]+")
_INVISIBLE_START = re.compile(rf"\A[\s{_INVISIBLE}{_CONTROLS}]+")
_SHRINKING = re.compile(f"\r[{_INVISIBLE}]*\n|.?[{_INVISIBLE}{_ACCENTS}]+")


def clean_body(body: object) -> str:
    """The body as the model reads it, from any source. Raises `DataError` if it is unusable."""
    if not (cleaned := clean(without_markup(checked_body(body)))):
        raise DataError("The body is empty. Give the posting's text.", "body")
    return cleaned


def clean(text: str) -> str:
    """Remove invisible characters. Character width, case and punctuation are kept."""
    # Most texts are already clean, and cost only this one search.
    if _UNCLEAN.search(text):
        text = _UNPRINTABLE.sub(" ", _LINE_BREAK.sub("\n", _ZERO_WIDTH.sub("", text)))
    if not unicodedata.is_normalized("NFC", text):
        text = _DECOMPOSED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    return text.strip()


def without_markup(text: str) -> str:
    return _markup_passes(text)[-1]


def offsets_in_body(body: str, offsets: Sequence[int]) -> list[int]:
    """Map offsets in `clean_body(body)` to offsets in `body`."""
    *earlier_passes, plain = _markup_passes(body)
    mapped = offsets_before_cleaning(plain, offsets)
    for text in reversed(earlier_passes):
        ends, lost = [0], [0]
        for match in _pattern_for(text).finditer(text):
            lost.append(lost[-1] + len(match[0]) - len(_rendered(match)))
            ends.append(match.end() - lost[-1])
        mapped = [offset + lost[bisect_right(ends, offset) - 1] for offset in mapped]
    return mapped


def offsets_before_cleaning(text: str, offsets: Sequence[int]) -> list[int]:
    """Map offsets in `clean(text)` to offsets in `text`."""
    stripped = len(text) - len(_INVISIBLE_START.sub("", text))
    # For each removed character, its offset in the cleaned text.
    removed = [0] * stripped
    for match in _SHRINKING.finditer(text, stripped):
        # The bars stop `clean` from stripping the ends of the match.
        lost = len(match[0]) + 2 - len(clean(f"|{match[0]}|"))
        removed += [match.end() - lost - len(removed)] * lost
    return [offset + bisect_right(removed, offset) for offset in offsets]


def _markup_passes(text: str) -> list[str]:
    """`text`, then its state after each pass that replaced tags or entities."""
    passes = [text]
    while len(passes) <= _MAX_PASSES and ("<" in text or "&" in text):
        text = _pattern_for(text).sub(_rendered, text)
        if text == passes[-1]:
            break
        passes.append(text)
    return passes


def _pattern_for(text: str) -> re.Pattern[str]:
    return _TAGS_OR_ENTITY if "<" in text and _IS_MARKUP.search(text) else _ENTITIES


def _rendered(match: re.Match[str]) -> str:
    """What a browser shows for a run of tags or for an entity."""
    markup = match[0]
    if markup[0] == "&":
        # `html.unescape` alone would read &copyright; as ©right;.
        is_known = markup[1] == "#" or markup[1:] in html.entities.html5
        return html.unescape(markup).replace("\xa0", " ") if is_known else markup
    if _BLOCK_TAG.search(markup) or "\n" in markup:
        return "\n"
    return " " if _CELL_OR_SPACE.search(markup) else ""
