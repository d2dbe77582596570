"""The one cleaning function that files, the library and HTTP share."""

import re
import unicodedata

from jobmtl.errors import DataError
from jobmtl.schema import MAX_BODY_CHARS

_LINE_BREAK = re.compile("\r\n?|[\x85\u2028\u2029]")
_ZERO_WIDTH = re.compile("[\u00ad\u200b\u2060\ufeff]")
# MeCab stops at a NUL, and a lone surrogate can't be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# NFC alone would also replace variant kanji that people's and companies' names depend on.
_DECOMPOSED = re.compile(".[\u0300-\u036f\u3099\u309a]+")


def clean(text: str) -> str:
    """Remove what no reader sees. Width, case and marks stay as the writer chose them."""
    text = _UNPRINTABLE.sub(" ", _LINE_BREAK.sub("\n", _ZERO_WIDTH.sub("", text)))
    if not unicodedata.is_normalized("NFC", text):
        text = _DECOMPOSED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    return text.strip()


def clean_body(body: object) -> str:
    """A body that the model can read, or the reason why there is none."""
    if not isinstance(body, str):
        raise DataError(f"The body is {type(body).__name__}, not text. Pass the posting's text.")
    if len(body) > MAX_BODY_CHARS:
        raise DataError(
            f"The body has {len(body):,} characters. Shorten it to at most {MAX_BODY_CHARS:,}."
        )
    if not (cleaned := clean(body)):
        raise DataError("The body is empty. Give the posting's text.")
    return cleaned
