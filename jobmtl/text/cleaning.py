"""Reads a text as what it shows, and maps offsets in the result back to the raw text."""

import re
import unicodedata
from collections.abc import Sequence

from jobmtl.errors import DataError
from jobmtl.schema import checked_body
from jobmtl.text.edits import EditedText
from jobmtl.text.html_text import remove_html
from jobmtl.text.markdown import hidden_marks, is_markdown

# Excel's escapes, which get escaped again on a second trip. Others, like _x1080_, may be meant.
_EXCEL_ESCAPE = re.compile(r"(?:_x005F){0,3}_x(00[0-9A-F]{2}|20[026][0-9A-F]|3000|FEFF)_", re.I)

# Any character outside the usual scripts and marks. Listing those makes the search quicker.
_UNUSUAL = re.compile(
    "[^\t\n -~\xa0-\xac\xae-\u034e\u0350-\u05ff\u2010-\u2027\u2030-\u205f\u2070-\u27ff"
    "\u2801-\u3163\u3165-\ud7ff\uff00-\uff9f\uffa1-\uffef]"
)
# Unicode's format characters and default-ignorable code points.
_ZERO_WIDTH = re.compile(
    "[\u00ad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160\u17b4\u17b5"
    "\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff0-\ufffc\U000110bd\U000110cd"
    "\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e007f]"
)
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
# With its base character, so that a span that ends with the base includes the selector.
_VARIANT = re.compile(f"(.?){_SELECTOR.pattern}+")
_LINE_BREAK = re.compile("\r(?:\r?\n)?|[\x85\u2028\u2029]")
# MeCab stops at a NUL, and a lone surrogate can't be encoded. The last three print as a space.
_BLANK = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2800\u3164\uffa0]")
# NFC alone would also replace variant kanji that people's and companies' names depend on.
_DECOMPOSED = re.compile(".[\u0300-\u036f\u3099\u309a]{1,30}")
# Unicode counts the long vowel mark, the repetition marks and the emoji ℹ as letters.
_LETTER_OR_DIGIT = re.compile(r"[^\W_ーｰﾞﾟ々ゝゞヽヾℹ](?!\u20e3)")


def clean_body(body: object) -> str:
    """The body as the model reads it, from any source. Raises `DataError` if it is unusable."""
    if not (text := visible_text(checked_body(body))):
        raise DataError("The body is empty. Give the posting's text.", "body")
    if not _LETTER_OR_DIGIT.search(text):
        raise DataError("The body has no words. Give the posting's text.", "body")
    return text


def visible_text(text: str, markdown: bool = True) -> str:
    """Without HTML, Markdown, Excel's escapes and invisible characters."""
    return _read(text, markdown).text


def clean(text: str) -> str:
    """Remove only invisible characters. Character width, case and punctuation are kept."""
    _remove_invisible(edited := EditedText(text))
    return edited.text.strip()


def offsets_in_body(body: str, offsets: Sequence[int]) -> list[int]:
    """Map spans of `clean_body(body)`, given as start, end, start, end…, to spans of `body`.

    Markup at either edge of a span, such as a link's address, is left outside it.
    """
    spans = zip(offsets[::2], [*offsets[1::2], 0], strict=False)
    mapped = _read(body, markdown=True).original_spans(spans)
    return [offset for span in mapped for offset in span][: len(offsets)]


def _read(text: str, markdown: bool) -> EditedText:
    edited = EditedText(text)
    if "_" in text:
        edited.substitute(_EXCEL_ESCAPE, lambda match: chr(int(match[1], 16)))
    remove_html(edited)
    _remove_invisible(edited)
    edited.strip()
    if markdown and is_markdown(edited.text):
        edited.apply(hidden_marks(edited.text))
        edited.strip()
    return edited


def _remove_invisible(edited: EditedText) -> None:
    # Most texts are already clean, and cost only this one search.
    if _UNUSUAL.search(edited.text):
        edited.substitute(_ZERO_WIDTH, lambda _: "")
        if _SELECTOR.search(edited.text):
            edited.substitute(_VARIANT, lambda match: match[1])
        edited.substitute(_LINE_BREAK, lambda _: "\n")
        edited.substitute(_BLANK, lambda _: " ")
    if not unicodedata.is_normalized("NFC", edited.text):
        edited.substitute(_DECOMPOSED, lambda match: unicodedata.normalize("NFC", match[0]))
