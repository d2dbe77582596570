"""Some words of a sentence, with what is said of them. A posting's mentions are its facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from jobmtl.guards import english, japanese
from jobmtl.guards.morphology import is_qualifier
from jobmtl.guards.sentences import Sentence, Span
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import Term, any_of
from jobmtl.text.caching import cached_property

_NO = re.compile(
    r"\W*(?:a\W+)?(?:いいえ|ごめん|申し訳|あいにく|残念"
    r"|(?:no(?! problem)|nope|none|not|never|sadly|sorry|unfortunately)\b"
    r"|[^、。]{0,24}(?<!問題あり)(?<!構い)(?:ません|ないです|不可|なし|無し|不要|遠慮|お断り|かねます))"
)
_ONLY_NO = re.compile(r"\W*(?:なし|無し?|不可|ありません|no|none)\W*")
_DENIED_LIST = any_of(r"""
    ないもの ないこと ありません ございません 対象外
    (\bnot|n['’]t)_(include|offer|provide|available|have|need|require)
""")
_FOOTNOTE = re.compile(r"[\w.]{0,4}?\(?(※\d?|\*+)(?:$|[)\s,、])")
_LIST_REACH = 8


class Grammar(Protocol):
    """What `japanese.py` and `english.py` each provide. They document each function."""

    PERSON: re.Pattern[str]

    def is_denied(self, span: Span) -> bool: ...
    def is_main_clause(self, span: Span) -> bool: ...
    def is_in_doubt(self, span: Span) -> bool: ...
    def condition(self, span: Span) -> str: ...
    def is_elsewhere(self, span: Span) -> bool: ...
    def is_workplace(self, span: Span) -> bool | None: ...
    def is_colleague(self, span: Span) -> bool: ...
    def is_role(self, span: Span) -> bool: ...
    def is_offer(self, name: Span) -> bool: ...
    def is_advertised(self, name: Span) -> bool: ...
    def clause(self, span: Span) -> str: ...
    def head(self, span: Span) -> str: ...
    def prefix(self, span: Span) -> str: ...
    def modifiers(self, span: Span) -> Sequence[Token]: ...
    def job_names(self, sentence: Sentence, /) -> Iterator[tuple[range, range]]: ...
    def compounds(self, sentence: Sentence, /) -> Iterator[range]: ...


def grammar_of(sentence: Sentence) -> Grammar:
    """By the sentence, since a Japanese posting may have English lines."""
    return japanese if sentence.is_japanese else english


@dataclass(eq=False)
class Mention(Span):
    """Adds to the sentence's grammar what the layout says: answers, headings and footnotes."""

    @property
    def grammar(self) -> Grammar:
        return grammar_of(self.sentence)

    @cached_property
    def is_denied(self) -> bool:
        sentence = self.sentence
        if sentence.text[0] in "×✕":
            return True
        if sentence.answer:
            return bool(_NO.match(sentence.answer.text)) or self.grammar.is_denied(self)
        if (
            sentence.is_heading
            and sentence.following
            and _ONLY_NO.fullmatch(sentence.following.text)
        ):
            return True
        return self.grammar.is_denied(self) or _is_in_denied_list(sentence)

    @cached_property
    def is_flatly_denied(self) -> bool:
        """Denied itself, in a main clause: 接客はありません, but not 接客経験は不要."""
        return self.is_denied and not self.head and self.grammar.is_main_clause(self)

    @cached_property
    def condition(self) -> str:
        if footnote := _FOOTNOTE.match(self.after):
            notes = self.sentence.document.sentences_with([footnote[1]])
            later = (note for note in notes if note.number > self.sentence.number)
            if note := next((n for n in later if n.text.startswith(footnote[1])), None):
                return note.text
        return self.grammar.condition(self)

    @property
    def stated_end(self) -> int:
        """Its end, or that of a predicate such as 歓迎 or なし just after it."""
        following = self.sentence.tokens[self.words.stop : self.words.stop + 1]
        return following[0].end if following and is_qualifier(following[0]) else self.end

    @cached_property
    def head(self) -> str:
        return self.grammar.head(self)

    @cached_property
    def surroundings(self) -> str:
        """Its labels and its clause, or all of a question and its answer."""
        sentence = self.sentence
        return (
            sentence.context
            if sentence.answer
            else f"{sentence.labels} {self.grammar.clause(self)}"
        )

    @cached_property
    def degrees(self) -> list[Term]:
        """Words such as 全額 and "only"."""
        terms = (token.term for token in self.grammar.modifiers(self))
        return [term for term in terms if term and term.kind == "degree"]


def _is_in_denied_list(sentence: Sentence) -> bool:
    """Under a line such as 以下はありません or "Not included"."""
    opening: Sentence | None = sentence
    for _ in range(_LIST_REACH):
        if opening is None or not opening.is_list_item:
            break
        opening = opening.previous
    if opening is None or opening is sentence:
        return not sentence.is_heading and bool(_DENIED_LIST.search(sentence.label))
    is_introduction = opening.is_heading or re.search("以下|下記|次の|:$", opening.text)
    return bool(is_introduction and _DENIED_LIST.search(opening.text))
