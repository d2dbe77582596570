"""Cleaning: HTML and invisible characters go. Files, the library and HTTP all share it."""

import html.entities
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from jobmtl.errors import DataError
from jobmtl.schema import checked_body

_BLOCKS = "p|br|hr|div|li|[uod]l|d[td]|h[1-6]|tr|table|section|article|blockquote|pre|header|footer"
_INLINE = "a|b|i|u|em|strong|span|font|t[dh]|html|body"
# Plain text has <応募資格>, List<String> and talk of <div> tags. Only markup closes or breaks.
_IS_MARKUP = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})\s*>|<br\s*/?>|^\s*<(?:p|li)>", re.IGNORECASE)
_ENTITY = r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});"
# What is never closed runs to the end, as in a browser, which also keeps the time linear.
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
_BREAKS = re.compile(rf"</?(?:{_BLOCKS})\b", re.IGNORECASE)
_PARTS = re.compile(r"</?t[dh]\b|(?:^|>)\s", re.IGNORECASE)
# Some APIs escape their HTML once more.
_MOST_ROUNDS = 3

_UNSEEN = "\u00ad\u200b\u2060\ufeff"
# MeCab stops at a NUL, and a lone surrogate can't be encoded.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"
_ACCENTS = "\u0300-\u036f\u3099\u309a"

_LINE_BREAK = re.compile("\r\n?|[\x85\u2028\u2029]")
_ZERO_WIDTH = re.compile(f"[{_UNSEEN}]")
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")
_UNCLEAN = re.compile(f"[{_UNSEEN}{_CONTROLS}\u2028\u2029]")
# NFC alone would also replace variant kanji that people's and companies' names depend on.
_DECOMPOSED = re.compile(f".[{_ACCENTS}]+")
_INVISIBLE_START = re.compile(rf"\A[\s{_UNSEEN}{_CONTROLS}]+")
_SHRINKING = re.compile(f"\r[{_UNSEEN}]*\n|.?[{_UNSEEN}{_ACCENTS}]+")


def without_markup(text: str) -> str:
    *_, last = _rounds(text)
    return last


def offsets_in_markup(text: str, offsets: Sequence[int]) -> list[int]:
    """Where some offsets into `without_markup(text)` lie in `text`."""
    found = list(offsets)
    for before in reversed([*_rounds(text)][:-1]):
        ends, lost = [0], [0]
        for match in _pattern_for(before).finditer(before):
            lost.append(lost[-1] + len(match[0]) - len(_seen(match)))
            ends.append(match.end() - lost[-1])
        found = [offset + lost[bisect_right(ends, offset) - 1] for offset in found]
    return found


def _rounds(text: str) -> Iterator[str]:
    yield text
    for _ in range(_MOST_ROUNDS):
        if "<" not in text and "&" not in text:
            return
        if text == (text := _pattern_for(text).sub(_seen, text)):
            return
        yield text


def _pattern_for(text: str) -> re.Pattern[str]:
    return _TAGS_OR_ENTITY if "<" in text and _IS_MARKUP.search(text) else _ENTITIES


def _seen(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] != "&":
        return "\n" if _BREAKS.search(found) or "\n" in found else " " * bool(_PARTS.search(found))
    # Not `html.unescape` alone, which would read &copyright; as ©right;.
    is_known = found[1] == "#" or found[1:] in html.entities.html5
    return html.unescape(found).replace("\xa0", " ") if is_known else found


def clean(text: str) -> str:
    """Remove what no reader sees. Width, case and marks stay as the writer chose them."""
    # One pass over a text that needs nothing, which most don't.
    if _UNCLEAN.search(text):
        text = _UNPRINTABLE.sub(" ", _LINE_BREAK.sub("\n", _ZERO_WIDTH.sub("", text)))
    if not unicodedata.is_normalized("NFC", text):
        text = _DECOMPOSED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    return text.strip()


def offsets_before_cleaning(text: str, offsets: Sequence[int]) -> list[int]:
    """Where some offsets into `clean(text)` lie in `text`."""
    stripped = len(text) - len(_INVISIBLE_START.sub("", text))
    # For each character that was removed, the offset in the cleaned text that it came before.
    removed = [0] * stripped
    for match in _SHRINKING.finditer(text, stripped):
        # Between two marks, since `clean` strips the ends.
        lost = len(match[0]) + 2 - len(clean(f"|{match[0]}|"))
        removed += [match.end() - lost - len(removed)] * lost
    return [offset + bisect_right(removed, offset) for offset in offsets]


def offsets_in_body(body: str, offsets: Sequence[int]) -> list[int]:
    """Where some offsets into `clean_body(body)` lie in `body`."""
    return offsets_in_markup(body, offsets_before_cleaning(without_markup(body), offsets))


def clean_body(body: object) -> str:
    """A body that the model can read, or the reason why there is none."""
    if not (cleaned := clean(without_markup(checked_body(body)))):
        raise DataError("The body is empty. Give the posting's text.", "body")
    return cleaned
