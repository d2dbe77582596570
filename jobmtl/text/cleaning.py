"""The one cleaning function that files, the library and HTTP share."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence

from jobmtl.errors import DataError
from jobmtl.schema import checked_body
from jobmtl.text.markup import offsets_in_markup, without_markup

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
        raise DataError("The body is empty. Give the posting's text.")
    return cleaned
