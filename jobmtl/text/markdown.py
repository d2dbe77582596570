"""Finds the marks that Markdown doesn't show. Lines, list markers and indentation are kept.

A renderer would renumber lists, join lines and lose the offsets. So markdown-it parses only the
inline syntax, with its rules wrapped to note where each mark is.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from jobmtl.text.edits import Edit

Rule = Callable[[StateInline, bool], bool]

# A number or a small word follows the # of "# of openings".
_HEADING_AFTER_HASH = r"(?:#{1,5}[ \t]++(?=\S)|[ \t]++(?![\sa-z]|\d++(?!\.)))"
_ADDRESS = r"(?:[a-z]+:|[/#]|[\w-]+[./][a-z])"
_TABLE_RULE = r"[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++(?:[ \t]*+:?-++:?)?[ \t]*+$"
# Plain text has 2*3*4, snake_case, *^^* and [必須](3年), so a text is Markdown only if one of these
# is in it, or an escape. Each is listed with a character that it needs, which is quick to find.
_EVIDENCE = [
    (mark, re.compile(pattern, re.MULTILINE))
    for mark, pattern in [
        ("*", r"\*\*(?<![*A-Za-z0-9]\*\*)(?!\s)[^\w*]{0,9}\w[^*]{0,999}+(?<!\s)\*\*"),
        ("*", r"\*\*\*(?<![*A-Za-z0-9]\*\*\*)\w[^*]{0,999}+(?<!\s)\*"),
        ("*", r"\*(?<![\w*]\*)\w[^*\n]{1,300}+(?<=[\w.!?:。！])\*(?![\w*])"),
        ("_", r"_(?<!\w_)[^\W_][^_\n]{1,300}+(?<=[\w.!?:。！])_(?!\w)"),
        ("_", r"__(?<!\w__)(?![a-z]+__)[^\W_][^_\n]{0,300}+(?<!\s)__(?!\w)"),
        ("`", r"`(?<![`A-Za-z0-9]`)\.?[A-Za-z][^`\n]{0,99}+(?<!\s)`(?![`A-Za-z0-9])"),
        ("`", r"```(?<![^\n]```)\w*$"),
        ("#", rf"#(?<![^\n]#){_HEADING_AFTER_HASH}"),
        ("]", rf"\]\(<?(?a:{_ADDRESS})"),
        ("]", r"\]: +<?https?://\S+$"),
        ("|", rf"\n(?=[^\n]*\|){_TABLE_RULE}"),
    ]
]
_EVIDENCE_MARKS = {mark for mark, _ in _EVIDENCE}
_RULE_LINE = re.compile(r"\n(?:={3,}+|-{3,}+)$", re.MULTILINE)
_PUNCTUATION = r"[!-/:-@\[\]-`{-~]"
# A CSV writer with an escape character doubles the backslashes, as in JobSpy's exports.
# \(^o^)/ and \\server aren't escapes.
_ESCAPE = re.compile(rf"\\\\?(?!\(\^)(?={_PUNCTUATION})|\\(?=\n|\\(?![A-Za-z]))|(?<=\S)\\(?=\\)")
_TELLING_ESCAPE = re.compile(r"\\\\?(?=[-+&.*_#)\[\]!|~=<>`]|[($]\w)")
# What precedes a backslash that belongs to a Windows path, or follows a price in yen.
_PATH = re.compile(
    r"(?:(?<![A-Za-z])[A-Za-z]:(?:\\[\w\\.$-]*)?|(?<!\S)\.\.?|%\w+%"
    r"|\\(?:[A-Za-z]|(?<!\\\\)[0-9])[\w\\.,$]*)\Z",
    re.ASCII,
)
_PATH_CHARS = 100

_LINE_MARKS = re.compile(
    r"^ {0,3}(?:(?:([-*_=])(?:[ \t]*+\1){2,}+|```\w*|~~~\w*)[ \t]*+(?:\n|\Z)"
    rf"|(?:>[ \t]?)++(?:#{_HEADING_AFTER_HASH})?|#{_HEADING_AFTER_HASH})",
    re.MULTILINE,
)
_CLOSING_HASHES = re.compile(r"^ {0,3}#{1,6}[ \t][^\n]*?\S([ \t]++#++[ \t]*+)$", re.MULTILINE)
_TABLE = re.compile(rf"^(?=[^\n]*\|)[^\n]*+(\n{_TABLE_RULE})(?:\n(?=[^\n]*\|)[^\n]*+)*+", re.M)
_CELL_BORDER = re.compile(r"(?:(?<![ \t])[ \t]++)?(?<!\\)\|[ \t]*+")
_REFERENCE = re.compile(r"^\[[^\[\]\n]{1,99}\]: +<?https?://\S+(?: +\"[^\"\n]*\")?$\n?", re.M)
_IS_ADDRESS = re.compile(_ADDRESS, re.ASCII | re.IGNORECASE)
# A paragraph, or a part of a long one: the parser takes quadratic time on some unclosed marks.
_PARAGRAPH = re.compile(
    r"\S(?:(?:[^\n]|\n(?![ \t]*\n)){0,1500}+(?=\n|\Z)|.{0,1500}(?=\n)"
    r"|.{0,1500}(?:\.(?=\s)|。(?=\w))|.{0,1500}(?=\s)|.{0,1500})",
    re.DOTALL,
)
_INLINE_MARK = re.compile(r"[\\*_`~\[<]")
_ASCII_WORD = re.compile("[A-Za-z0-9]")


def is_markdown(text: str) -> bool:
    if "\\" in text and any(_is_escape(text, m.start()) for m in _TELLING_ESCAPE.finditer(text)):
        return True
    rules = _RULE_LINE.finditer(text) if "=" in text or "-" in text else ()
    if any(_is_underline(text, rule) for rule in rules):
        return True
    marks = [mark for mark in _EVIDENCE_MARKS if mark in text]
    return bool(marks) and any(mark in marks and found.search(text) for mark, found in _EVIDENCE)


def hidden_marks(text: str) -> Iterator[Edit]:
    """The edits that turn Markdown into the text that it shows."""
    links: dict[str, Any] = {}
    for match in _REFERENCE.finditer(text):
        _parser().parse(match[0], links)
        yield Edit(*match.span())
    yield from (Edit(*match.span()) for match in _LINE_MARKS.finditer(text))
    yield from (Edit(*match.span(1)) for match in _CLOSING_HASHES.finditer(text))
    for table in _TABLE.finditer(text):
        yield Edit(*table.span(1))
        for border in _CELL_BORDER.finditer(text, *table.span()):
            start, end = border.span()
            is_outer = text[start - 1 : start] in "\n" or text[end : end + 1] in "\n"
            yield Edit(start, end, "" if is_outer else " ")
    for paragraph in _PARAGRAPH.finditer(text):
        if _INLINE_MARK.search(paragraph[0]):
            parser, offset = _parser(), paragraph.start()
            for token in parser.inline.parse(paragraph[0], parser, links, []):
                # A delimiter that found no partner stays as text.
                if not token.content:
                    spans = token.meta.get("marks", ())
                    yield from (Edit(offset + start, offset + end) for start, end in spans)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 4})
    rules: dict[str, Rule] = {
        "escape": _escape,
        "backticks": _located(rules_inline.backtick, _code_marks),
        "link": _located(rules_inline.link, _link_marks),
        "image": _located(rules_inline.image, lambda state, start: [(start, state.pos)]),
        "autolink": _located(rules_inline.autolink, _angle_brackets),
        "emphasis": _delimiters(rules_inline.emphasis.tokenize),
        "strikethrough": _delimiters(rules_inline.strikethrough.tokenize),
    }
    for name, rule in rules.items():
        parser.inline.ruler.at(name, rule)
    # Joining fragments would merge the tokens that hold the offsets.
    parser.enable([*rules, "reference"]).disable("fragments_join")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    parser.validateLink = lambda url: bool(_IS_ADDRESS.match(url)) or "@" in url  # type: ignore[method-assign]
    return parser


def _is_underline(text: str, rule: re.Match[str]) -> bool:
    """Converters underline a heading to its own length. Other rules may be decoration."""
    return text.rfind("\n", 0, rule.start()) + len(rule[0]) == rule.start()


def _is_escape(text: str, position: int) -> bool:
    return not _PATH.search(text, max(position - _PATH_CHARS, 0), position)


def _escape(state: StateInline, silent: bool) -> bool:
    match = _ESCAPE.match(state.src, state.pos, state.posMax)
    if not (match and _is_escape(state.src, state.pos)):
        return False
    if not silent:
        state.push("marks", "", 0).meta["marks"] = [match.span()]
    state.pos = match.end() + 1
    return True


def _located(rule: Rule, marks: Callable[[StateInline, int], list[tuple[int, int]]]) -> Rule:
    """`marks` gives the hidden spans of what `rule` matched, from a start to `state.pos`."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and len(state.tokens) > count:
            state.push("marks", "", 0).meta["marks"] = marks(state, start)
        return matched

    return located


def _code_marks(state: StateInline, start: int) -> list[tuple[int, int]]:
    width = len(state.tokens[-1].markup)
    return [(start, start + width), (state.pos - width, state.pos)]


def _link_marks(state: StateInline, start: int) -> list[tuple[int, int]]:
    return [(start, start + 1), (state.md.helpers.parseLinkLabel(state, start, True), state.pos)]


def _angle_brackets(state: StateInline, start: int) -> list[tuple[int, int]]:
    return [(start, start + 1), (state.pos - 1, state.pos)]


def _delimiters(rule: Rule) -> Rule:
    """For runs of *, _ and ~. The rule makes a token of each mark, and empties those that pair."""

    def located(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        run, end = state.src[start : state.pos], state.pos
        before, after = state.src[start - 1 : start] or " ", state.src[end : end + 1] or " "
        for delimiter in reversed(state.delimiters[count:]):
            token = state.tokens[delimiter.token]
            token.meta["marks"] = [(end - len(token.content), end)]
            end -= len(token.content)
            if run.startswith("**"):
                # CommonMark would show these of **給与：**月給, which is never what was meant.
                delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
                delimiter.length = 0
            else:
                # 1000円*8時間*20日 is a product.
                delimiter.open &= not _ASCII_WORD.match(before)
                delimiter.close &= not _ASCII_WORD.match(after)
            # 03-****-**** is a masked number.
            if len(run) > 3 and "-" in (before, after):
                delimiter.open = delimiter.close = False
        return True

    return located
