"""Replaces HTML's tags and entities with what a browser shows."""

import html.entities
import re

from jobmtl.text.edits import EditedText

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


def remove_html(edited: EditedText) -> None:
    for _ in range(_MAX_PASSES):
        text = edited.text
        if "<" in text and _IS_MARKUP.search(text):
            edited.substitute(_TAGS_OR_ENTITY, _rendered)
        elif "&" in text:
            edited.substitute(_ENTITIES, _rendered)
        if edited.text == text:
            break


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
