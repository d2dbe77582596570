"""Japanese sentences as bunsetsu ("chunks"), each with the later chunk that it depends on.

A chunk is a compound or a verb with its particles and endings. The heads come from a few rules and
are sometimes wrong, so they only limit which spans are tried; a ranker judges those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from jobmtl.guards.sentences import Sentence
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of
from jobmtl.spans.topics import SectionedDocument

Kind = Literal["noun", "verb", "adjective", "adverb"]

# The links of chunks that end in no particle.
ATTRIBUTIVE, CONTINUATIVE, FINAL, BARE = "attributive", "continuative", "final", "bare"
_MODIFIES_A_NOUN = any_of(f"{ATTRIBUTIVE} .*の や という といった における による に[関対]する")
_WORD_CLASSES = [
    "quoted",
    "latin",
    "固有名詞",
    "数",
    "助数詞",
    "代名詞",
    "非自立",
    "副詞可能",
    "接尾",
    "サ変接続",
    "形容動詞語幹",
    "unknown",
]
_CONTENT = frozenset(["noun", "verb", "adjective"])

_QUOTES = {"「": "」", "『": "』", "“": "”", '"': '"'}
_ASIDES = {"(": ")", "<": ">"}
_JOINING_MARKS = frozenset("・/&×-+.,'%→~")
_COMMAS = frozenset("、,")
_NAME_TAGS = frozenset(["固有名詞", "quoted"])
# A line that its writer broke in mid-sentence ends in a particle or a plain verb, and goes on.
_BROKEN_LINE = re.compile(
    r"^([\w「『“].*[のをにがはでとやもへなるたて、](?<!ました|でした|あなた|ついて)(?<!こと|もの))"
    r"[ \u3000]*\n(?=[\w「『“])(?![\d①-⑳])(?=.*(?:[。！!、のをにがはでとや]$|。))",
    re.MULTILINE,
)
_ADDRESS = re.compile(r"https?://[!-~]+")
# What a company does comes first in a posting, and the job last. This bounds the time on the rest.
_FIRST_CHARS, _LAST_CHARS = 4000, 2500


@dataclass(eq=False, slots=True)
class Chunk:
    kind: Kind
    words: list[Token]
    """Its compound, or its verb with any noun that the verb is made from: 開発, し."""
    endings: list[Token]
    stem: str
    """`words`, as spelt."""
    ending: str = ""
    has_comma: bool = False
    link: str = BARE
    """How it attaches to its head: its particles, or its inflected form."""
    head: int = 0
    """A position in its segment. It is the segment's length if no later chunk fits."""
    pending: Sequence["Chunk"] = ()
    """The earlier chunks that depend on it or on a later one. A span from here may lose them."""

    # Every span over the chunk reads these, so `complete` works them out once.
    text: str = field(init=False)
    link_with_comma: str = field(init=False)
    content: list[Token] = field(init=False)
    classes: list[str] = field(init=False)
    """Each word's `word_class`."""
    lemma: str = field(init=False)
    """The word that says what it is: アプリ in 家計簿アプリ「X」, and 開発 in 開発する."""

    def complete(self, link: str) -> None:
        """Once it has all its words and endings."""
        comma = "、" * self.has_comma
        self.link, self.link_with_comma = link, link + comma
        self.text = self.stem + self.ending + comma
        self.content = content_words(self.words)
        self.classes = list(map(word_class, self.words))
        self.lemma = _lemma(self)

    @property
    def dictionary_form(self) -> str:
        """Of a verb."""
        return self.stem.removesuffix(self.words[-1].text) + self.words[-1].lemma

    @property
    def is_named(self) -> bool:
        return "quoted" in self.words[-1].tags

    @property
    def modifies_a_noun(self) -> bool:
        return bool(_MODIFIES_A_NOUN.fullmatch(self.link))


class Segment(NamedTuple):
    """Chunks with no bullet, colon or other such mark between them. A span stays inside one."""

    sentence: Sentence
    chunks: list[Chunk]
    is_quoted: bool


def content_words(tokens: Sequence[Token]) -> list[Token]:
    return [
        token
        for token in tokens
        if token.pos in _CONTENT and "非自立" not in token.tags and token.lemma != "する"
    ]


def word_class(token: Token) -> str:
    """The most telling of its tags."""
    return _most_telling(token.tags) or token.pos


@lru_cache(maxsize=2**12)
def _most_telling(tags: frozenset[str]) -> str | None:
    return next((tag for tag in _WORD_CLASSES if tag in tags), None)


def read_document(body: str) -> SectionedDocument:
    """Without web addresses, and with the lines of each sentence joined."""
    if len(body) > _FIRST_CHARS + _LAST_CHARS:
        first, last = body[:_FIRST_CHARS], body[-_LAST_CHARS:]
        # Half a sentence would give spans that start or end in the middle of a word.
        end = max(map(first.rfind, "\n。")) + 1 or len(first)
        body = first[:end] + re.sub(r"\A[^\n。]*。?", "\n", last)
    # A document must have a sentence, even if the body is only an address.
    return SectionedDocument(_BROKEN_LINE.sub(r"\1", _ADDRESS.sub("", body)).strip() or body)


def segments_of(sentence: Sentence) -> Iterator[Segment]:
    """A quotation is one noun in its sentence, and a segment of its own too."""
    quotations: list[Sequence[Token]] = []
    tokens = list(_with_brackets_merged(sentence, sentence.tokens, quotations))
    for run in (tokens, *quotations):
        for chunks in _chunked(sentence, run):
            _attach(chunks)
            _list_pending(chunks)
            yield Segment(sentence, chunks, is_quoted=run is not tokens)


def _with_brackets_merged(
    sentence: Sentence, tokens: Sequence[Token], quotations: list[Sequence[Token]]
) -> Iterator[Token]:
    """Leaves out asides, such as a name's reading. Adds each quotation's tokens to `quotations`."""
    texts, index = [token.text for token in tokens], 0
    while index < len(tokens):
        token, closer = tokens[index], _QUOTES.get(texts[index]) or _ASIDES.get(texts[index])
        if closer and closer in texts[index + 2 :]:
            end = texts.index(closer, index + 2)
            if token.text in _QUOTES:
                quotations.append(
                    list(_with_brackets_merged(sentence, tokens[index + 1 : end], []))
                )
                text = sentence.text[token.start : tokens[end].end]
                yield Token(token.start, tokens[end].end, text, text, "noun", _NAME_TAGS, None)
            index = end
        else:
            yield token
        index += 1


def _chunked(sentence: Sentence, tokens: Sequence[Token]) -> Iterator[list[Chunk]]:
    cased = sentence.document.cased[sentence.start : sentence.start + len(sentence.text)]
    chunks: list[Chunk] = []
    for index, token in enumerate(tokens):
        last = chunks[-1] if chunks else None
        previous, is_mark = tokens[index - 1] if index else token, token.pos == "mark"
        is_spaced = previous.end < token.start and cased[previous.end : token.start].isspace()
        is_latin_gap = is_spaced and previous.pos == token.pos == "noun"
        joins = token.text in _JOINING_MARKS and _joins(token, last, tokens[index + 1 : index + 2])
        is_break = is_mark and not joins and token.text not in _COMMAS
        if is_break or (is_spaced and _is_japanese(previous) and _is_japanese(token)):
            if chunks:
                yield chunks
            chunks, last = [], None
        spelling = " " * is_latin_gap + _spelling(token, cased)
        if is_mark and not joins:
            if last:
                last.has_comma = True
        elif last and (joins or _continues_stem(token, last)):
            last.words.append(token)
            last.stem += spelling
            last.kind = _kind(token)
        elif last and not last.has_comma and _is_ending(token):
            last.endings.append(token)
            last.ending += spelling
        else:
            chunks.append(Chunk(_kind(token), [token], [], spelling.lstrip()))
    if chunks:
        yield chunks


def _spelling(token: Token, cased: str) -> str:
    text = cased[token.start : token.end]
    if "quoted" in token.tags:
        inner = re.sub(r"\(.*?\)", "", text[1:-1]).strip()
        inner = inner if inner.isascii() else inner.replace("!", "！").replace("?", "？")
        return f"『{inner}』" if text[0] == "『" else f"「{inner}」"
    return text


def _is_japanese(token: Token) -> bool:
    return not token.text.isascii() and token.pos != "mark" and "quoted" not in token.tags


def _joins(mark: Token, chunk: Chunk | None, following: Sequence[Token]) -> bool:
    """Whether a mark is inside a compound: 開発・運営, iOS/Android, 1,000, 90%."""
    if chunk is None or chunk.endings or chunk.kind != "noun":
        return False
    if mark.text == "%":
        return chunk.words[-1].is_number
    if mark.text in ",→~":
        return any(word.is_number for word in chunk.words[-2:]) and _starts_with_digit(following)
    return any(word.pos in ("noun", "prefix") for word in following)


def _starts_with_digit(tokens: Sequence[Token]) -> bool:
    return any(token.text[0].isdigit() for token in tokens)


def _continues_stem(token: Token, chunk: Chunk) -> bool:
    if chunk.endings or chunk.has_comma:
        return False
    previous = chunk.words[-1]
    if token.pos == "verb":
        if chunk.kind == "verb":  # 創り|続ける
            return "連用形" in previous.tags and "接尾" not in token.tags
        return token.lemma in ("する", "できる", "出来る") and chunk.kind == "noun"
    if token.pos in ("noun", "prefix"):
        return chunk.kind == "noun" or (
            chunk.kind == "verb" and "連用形" in previous.tags and "接尾" in token.tags
        )
    return previous.pos == "prefix"


def _is_ending(token: Token) -> bool:
    if token.pos in ("verb", "adjective"):
        return "自立" not in token.tags
    return token.pos in ("particle", "auxiliary")


def _kind(token: Token) -> Kind:
    if token.pos in ("noun", "prefix", "mark"):
        return "noun"
    return "verb" if token.pos == "verb" else "adjective" if token.pos == "adjective" else "adverb"


def _attach(chunks: list[Chunk]) -> None:
    """Right to left: a modifier takes the next noun, and anything else the next predicate."""
    noun = predicate = main = len(chunks)
    for position in reversed(range(len(chunks))):
        chunk = chunks[position]
        link = _link(chunk)
        chunk.complete(FINAL if link == ATTRIBUTIVE and position == len(chunks) - 1 else link)
        is_listed = chunk.kind == "noun" and chunk.link in (BARE, "と") and noun == position + 1
        if chunk.modifies_a_noun or (is_listed and "副詞可能" not in chunk.words[-1].tags):
            chunk.head = noun
        elif chunk.link.endswith("は"):
            chunk.head = main
        else:
            chunk.head = predicate
        if chunk.kind == "noun":
            noun = position
        if chunk.kind == "verb" or _is_copula(chunk) or _takes_arguments(chunks, position):
            predicate = position
            main = position if chunk.link != ATTRIBUTIVE or main == len(chunks) else main


def _list_pending(chunks: Sequence[Chunk]) -> None:
    for position, (before, chunk) in enumerate(pairwise(chunks), 1):
        chunk.pending = [c for c in (*before.pending, before) if c.head >= position]


def _is_copula(chunk: Chunk) -> bool:
    return any(ending.pos == "auxiliary" and ending.text != "な" for ending in chunk.endings)


def _takes_arguments(chunks: Sequence[Chunk], position: int) -> bool:
    """As 少ない does in 情報が少ない地域. In 課題を新しい方法で解く, 新しい takes none."""
    is_adjective = chunks[position].kind == "adjective" or chunks[position].ending == "な"
    return is_adjective and position > 0 and chunks[position - 1].ending in ("が", "に")


def _lemma(chunk: Chunk) -> str:
    for word in reversed(chunk.words):
        if word.lemma != "する" and "quoted" not in word.tags:
            return word.lemma
    return "する" if chunk.kind == "verb" else "「」"


def _link(chunk: Chunk) -> str:
    last = (chunk.endings or chunk.words)[-1]
    if last.pos == "particle":
        if "副詞化" in last.tags:
            return CONTINUATIVE
        return chunk.ending if len(chunk.endings) <= 2 and chunk.kind == "noun" else last.text
    if last.pos in ("noun", "prefix", "mark"):
        return BARE
    if any(ending.lemma in ("ます", "です") for ending in chunk.endings) or last.text in (
        "だ",
        "う",
    ):
        return FINAL
    is_determiner = last.pos == "other" and last.text[-1] in "のなる"
    if is_determiner or not last.tags.isdisjoint(["基本形", "体言接続"]):
        return ATTRIBUTIVE
    return CONTINUATIVE
