"""A text as sentences and list items, each under its label. Only those asked for are parsed."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import accumulate, islice, pairwise
from operator import attrgetter
from typing import TypeVar

from jobmtl.guards.tokens import JAPANESE, SENTENCES_CACHED, Token, tokenize
from jobmtl.guards.wording import Term
from jobmtl.text.caching import cached_property, word_cache

Item = TypeVar("Item")

LIST_NUMBER = r"[❶-❾]|[(\[][1-9a-e][)\]]|(?<!\w)[アイウ]\)|^[1-9a-e][.)](?!\d|\w\.)"
LINE_OPENING = rf"(?:[^\w(\[【<《〈〔≪]|{LIST_NUMBER})*+"
"""Bullets and list numbers."""

# NFKC would turn ① into a digit, and lower case would make İ longer.
_BEFORE_FOLDING = dict(zip("①②③④⑤⑥⑦⑧⑨〜−–—İ", "❶❷❸❹❺❻❼❽❾~---I", strict=True))
# All but the common characters that folding leaves alone.
_MAY_FOLD = re.compile("[^\x00-\x7fぁ-ゖァ-ヺ一-鿿、。「」・ー]")
_BOUNDARY = re.compile(
    r"(?=[\n。!?.•●■◆▼★◎♪❶-❾【])(?:\n\s*|[。!?]++(?![」』)])\s*"
    r"|\.(?<!\b[a-z]\.)(?<!\b(?:no|st|dr|mr|ms|sr|jr|co)\.)(?<!\binc\.)(?<!\.\.)(?<!^\d\.)\s+"
    r"|(?<=[^\n•●■◆▼★◎♪])(?=[•●■◆▼★◎♪])|(?<=[ /])(?=【))",
    re.MULTILINE,
)
_LABEL = re.compile(
    rf"{LINE_OPENING}(?:[【\[<《〈〔≪](?P<bracketed>.{{1,24}}?)[】\]>》〉〕≫]"
    r"|(?P<marked>[^:、,。]{1,40}?)\s*(?:(?<!\d):(?!/)|:(?!\d\d|/)|\.\.\.+|[→≫|])"
    r"|(?P<spaced>[^\x00-\x7fぁ-ん、。]{2,8})\s+(?=\S)"
    r"|(?P<alone>[^、,。.!?]{1,24})$)"
)
_LIST_ITEM = re.compile(r"[・•*✓✔-]")
_STATES_SOMETHING = re.compile(r"\d(?![a-z.)\]])|(?:あり|有り?|可|ok|支給|完備)$")
_QUESTION = re.compile(r"か(?<!ませんか)(?<!ないか)[。?]?$|\?(?<!か\?)$")
# These limits keep the time linear in a text that has no punctuation, or one word throughout.
_MAX_CHARS, _MAX_SENTENCES_READ = 400, 200
_HEADING_REACH, _LABEL_REACH = 12, 2


def fold(text: str) -> str:
    """One spelling for each width, tilde and dash."""
    # NFKC is slow on Japanese unless it has nothing left to do. So it gets only marks to join.
    return unicodedata.normalize("NFKC", _MAY_FOLD.sub(lambda match: _folded(match[0]), text))


@dataclass(eq=False)
class Sentence:
    document: "Document"
    number: int
    start: int
    text: str
    """Folded, and in lower case."""

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenize(self.text)

    @cached_property
    def is_japanese(self) -> bool:
        return bool(JAPANESE.search(self.text))

    @property
    def previous(self) -> "Sentence | None":
        return self.document[self.number - 1] if self.number else None

    @property
    def following(self) -> "Sentence | None":
        return self.document[self.number + 1] if self.number + 1 < len(self.document) else None

    @property
    def starts_line(self) -> bool:
        before = self.previous
        return not before or "\n" in self.document.text[before.start : self.start]

    @property
    def is_cut(self) -> bool:
        """Whether it is a piece of an overlong sentence, and so may start or end inside a word."""
        return any(s and len(s.text) == _MAX_CHARS for s in (self, self.previous))

    @property
    def is_list_item(self) -> bool:
        return bool(_LIST_ITEM.match(self.text))

    @cached_property
    def answer(self) -> "Sentence | None":
        """What follows a question. 働きませんか is an invitation, and has none."""
        return self.following if _QUESTION.search(self.text) else None

    @cached_property
    def label(self) -> str:
        """The 給与 of 給与：25万円 or of 【給与】, or all of a heading."""
        match = self._label_match
        if match is None or (match["alone"] and not self.is_heading):
            return ""
        return match[match.lastgroup or 0]

    @cached_property
    def is_heading(self) -> bool:
        match = self._label_match
        if match is None or match.end() < len(self.text):
            return False
        return not (match["alone"] and (self.is_list_item or _STATES_SOMETHING.search(self.text)))

    @cached_property
    def heading(self) -> "Sentence | None":
        """The earlier heading, labelled line or question that it comes under."""
        has_label = bool(self.label) and not self.is_heading
        for distance in range(1, min(_HEADING_REACH, self.number) + 1):
            earlier = self.document[self.number - distance]
            if earlier.is_heading or earlier.answer is self:
                return earlier if distance == 1 or not self.is_heading else None
            if earlier.label and not has_label:
                return earlier if distance <= _LABEL_REACH else None
        return None

    @cached_property
    def labels(self) -> str:
        """Its heading's label, then its own."""
        heading = self.heading
        inherited = "" if heading is None else heading.text if heading.answer else heading.label
        return f"{inherited} {self.label}".strip()

    @cached_property
    def context(self) -> str:
        """Itself, with its labels and its answer."""
        return f"{self.labels} {self.text} {self.answer.text if self.answer else ''}"

    def token_range(self, start: int, end: int) -> range:
        """The tokens that overlap some of its characters."""
        first = bisect_right(self.tokens, start, key=attrgetter("end"))
        return range(first, bisect_left(self.tokens, end, key=attrgetter("start")))

    @cached_property
    def _label_match(self) -> re.Match[str] | None:
        return _LABEL.match(self.text)


def cached_by_text(
    read: Callable[[Sentence], Iterator[Item]],
) -> Callable[[Sentence], Iterator[Item]]:
    """For what is read from a sentence's own words alone, whatever document it is in."""
    found: dict[str, tuple[Item, ...]] = {}

    @wraps(read)
    def cached(sentence: Sentence) -> Iterator[Item]:
        if (items := found.get(sentence.text)) is None:
            if len(found) >= SENTENCES_CACHED:
                found.clear()
            items = found[sentence.text] = tuple(read(sentence))
        return iter(items)

    return cached


@dataclass(eq=False)
class Span:
    """Some adjacent words of a sentence."""

    sentence: Sentence
    words: range
    """Positions in the sentence's tokens."""

    def __post_init__(self) -> None:
        self.tokens: list[Token] = self.sentence.tokens[self.words.start : self.words.stop]
        self.start, self.end = self.tokens[0].start, self.tokens[-1].end
        self.text = self.sentence.text[self.start : self.end]
        self.term: Term | None = self.tokens[0].term if len(self.tokens) == 1 else None

    @property
    def spelling(self) -> str:
        """With its letter case."""
        offset = self.sentence.start
        return self.sentence.document.cased[offset + self.start : offset + self.end]

    @property
    def is_capitalised(self) -> bool:
        return self.spelling[0].isupper()

    @property
    def before(self) -> str:
        return self.sentence.text[: self.start]

    @property
    def after(self) -> str:
        return self.sentence.text[self.end :]


class Document:
    """A cleaned posting, or a headline. Offsets count the characters of its folded text."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.cased = fold(original)
        self.text = self.cased.lower()
        self._unhyphenated = self.text.replace("-", " ")
        self._sentences: dict[int, Sentence] = {}
        edges = [0, *(match.end() for match in _BOUNDARY.finditer(self.text)), len(self.text)]
        self._edges = [at for span in pairwise(edges) for at in range(*span, _MAX_CHARS)]
        self._edges.append(len(self.text))

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, number: int) -> Sentence:
        if number not in self._sentences:
            start, end = self._edges[number : number + 2]
            self._sentences[number] = Sentence(self, number, start, self.text[start:end].rstrip())
        return self._sentences[number]

    def __iter__(self) -> Iterator[Sentence]:
        return map(self.__getitem__, range(len(self)))

    def has(self, word: str) -> bool:
        """Anywhere, even inside a longer word."""
        return word in self._unhyphenated

    def sentences_with(self, words: Iterable[str]) -> Iterator[Sentence]:
        """In order. They may have the word only inside a longer one."""
        found = {n for word in words for n in islice(self._numbers_with(word), _MAX_SENTENCES_READ)}
        return map(self.__getitem__, sorted(found))

    def sentences_matching(self, pattern: re.Pattern[str]) -> Iterator[Sentence]:
        match = pattern.search(self.text)
        for _ in range(_MAX_SENTENCES_READ):
            if match is None:
                return
            yield (sentence := self[bisect_right(self._edges, match.start()) - 1])
            match = pattern.search(self.text, self._edges[sentence.number + 1])

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Where some of the folded text lies in the text as it was given."""
        if self.cased == self.original:
            return start, end
        return bisect_right(self._folded_ends, start), bisect_right(self._folded_ends, end)

    def _numbers_with(self, word: str) -> Iterator[int]:
        offset = self._unhyphenated.find(word)
        while offset >= 0:
            following = bisect_right(self._edges, offset)
            yield following - 1
            offset = self._unhyphenated.find(word, self._edges[following])

    @cached_property
    def _folded_ends(self) -> Sequence[int]:
        if all(_folded_length(character) == 1 for character in _MAY_FOLD.findall(self.original)):
            return range(1, len(self.original) + 1)
        return list(accumulate(map(_folded_length, self.original)))


@word_cache
def _folded(character: str) -> str:
    return unicodedata.normalize("NFKC", _BEFORE_FOLDING.get(character, character))


@word_cache
def _folded_length(character: str) -> int:
    # A half-width voicing mark merges with the kana before it.
    return 0 if character in "ﾞﾟ" else len(_folded(character))
