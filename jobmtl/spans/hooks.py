"""Hooks: whole noun phrases and clauses of a posting that a headline could quote."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import log, log1p
from typing import Literal

from jobmtl.guards.morphology import is_negative
from jobmtl.guards.sentences import Document, Sentence
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of
from jobmtl.spans.chunks import ATTRIBUTIVE, BARE, FINAL, Chunk, Segment, segments_of
from jobmtl.spans.inflection import continuative
from jobmtl.spans.linear import Features, bucket, indicators

HookKind = Literal["noun", "clause", "statement"]

_MIN_CHARS = 6
_COMPANY = re.compile("株式会社|合同会社|有限会社|法人|当社|弊社|私たち|私達|わたしたち|我々")
# These point to something that the headline won't have.
_POINTS_BACK = re.compile(
    "(?:[こそあ](?:の|れ|こ|ちら|んな|うした|ういう|ういった)|以下|下記|上記|同[社店園院氏作]|本作|彼)"
)
_NEEDS_ITS_START = any_of(
    "する ある いる ない なる できる いう そして また かつ さらに しかし および 及び つまり ため"
)
_WORD_CLASSES = ("quoted", "latin", "固有名詞", "数", "助数詞", "代名詞", "非自立", "副詞可能", "接尾", "サ変接続", "形容動詞語幹", "unknown")  # fmt: skip


@dataclass(frozen=True)
class Hook:
    text: str
    """A clause ends in its verb's dictionary form."""
    kind: HookKind
    chunks: Sequence[Chunk]
    features: Features

    @property
    def head(self) -> Chunk:
        return self.chunks[-1]

    @property
    def continuative(self) -> str:
        """A clause, ready for たい or ませんか."""
        verb = self.head.words[-1]
        return self.text.removesuffix(verb.lemma) + continuative(verb)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word.lemma for chunk in self.chunks for word in content_words(chunk.words))


def content_words(tokens: Sequence[Token]) -> list[Token]:
    return [
        token
        for token in tokens
        if token.pos in ("noun", "verb", "adjective")
        and "非自立" not in token.tags
        and token.lemma != "する"
    ]


def word_class(token: Token) -> str:
    return next((tag for tag in _WORD_CLASSES if tag in token.tags), token.pos)


class HookFinder:
    """Lists one document's hooks, each with the features that the hook ranker weighs."""

    def __init__(self, document: Document, rarity: Mapping[str, float], max_chars: int) -> None:
        """`rarity` is a word's idf, scaled so that a word that it lacks would have 1."""
        self._document, self._rarity, self.max_chars = document, rarity, max_chars
        lemmas = [[word.lemma for word in content_words(s.tokens)] for s in document]
        self._counts = Counter(chain.from_iterable(lemmas))
        self._late_words = set(chain.from_iterable(lemmas[len(lemmas) * 2 // 3 :]))

    def __iter__(self) -> Iterator[Hook]:
        for sentence in self._document:
            for segment in segments_of(sentence) if sentence.is_japanese else ():
                yield from self.hooks_in(segment, _sentence_features(segment))

    def hooks_in(self, segment: Segment, of_sentence: Features) -> Iterator[Hook]:
        chunks = segment.chunks
        for end, head in enumerate(chunks):
            if (kind := _kind(head)) is None:
                continue
            spans = [
                (start, text)
                for tail in _tails(head, kind)
                for start, text in self.spans(chunks, end, tail)
                if len(text) >= _MIN_CHARS and (kind == "noun" or start < end)
            ]
            of_end = of_sentence | end_features(chunks, end, kind) if spans else {}
            for start, text in spans:
                of_edges = of_end | start_features(chunks, start, end, kind)
                yield self.hook(text, kind, chunks[start : end + 1], of_edges)

    def hook(self, text: str, kind: HookKind, chunks: Sequence[Chunk], of_edges: Features) -> Hook:
        return Hook(text, kind, chunks, of_edges | self._span_features(text, kind, chunks))

    def spans(self, chunks: Sequence[Chunk], end: int, text: str) -> Iterator[tuple[int, str]]:
        """Grows a span leftwards while all of it depends on its last chunk."""
        for start in range(end, -1, -1):
            chunk = chunks[start]
            if start < end:
                text = chunk.text + text
                if chunk.head > end or chunk.link == FINAL or chunk.link.endswith("は"):
                    return
            if len(text) > self.max_chars or _POINTS_BACK.match(chunk.stem):
                return
            loses_object = any(c.link == "を" and start <= c.head <= end for c in chunks[:start])
            if _can_start(chunk) and not loses_object:
                yield start, text

    def _count(self, word: Token) -> int:
        """A quotation is no token of the document's, so it is counted as text."""
        return self._counts[word.lemma] or max(self._document.text.count(word.text[1:-1]), 1)

    def _span_features(self, text: str, kind: HookKind, chunks: Sequence[Chunk]) -> Features:
        content = [word for chunk in chunks for word in content_words(chunk.words)] or chunks[
            -1
        ].words
        words, counts = [word.lemma for word in content], [log(self._count(w)) for w in content]
        rarities = [self._rarity.get(word, 1.0) for word in words]
        topical = [rarity * count for rarity, count in zip(rarities, counts, strict=True)]
        links = [chunk.link + "、" * chunk.has_comma for chunk in chunks[:-1]]
        features = indicators(
            f"{kind} chars={len(text) // 4}",
            f"{kind} links={' '.join(links[-3:])}",
            f"{kind} chunks={min(len(chunks), 7)}",
            *(f"{kind} has {link}" for link in links),
            *(f"has {word_class(word)}" for chunk in chunks for word in chunk.words),
            *(f"inner {chunk.kind} {chunk.link}" for chunk in chunks[:-1]),
        )
        features.update(dict.fromkeys((f"word {word}" for word in words), len(words) ** -0.5))
        features.update(
            {
                "mean rarity": sum(rarities) / len(words),
                "top rarity": max(rarities),
                "total rarity": log1p(sum(rarities)),
                "mean count": sum(counts) / len(words),
                "top topicality": max(topical),
                "total topicality": log1p(sum(topical)),
                "in last third": len(self._late_words.intersection(words)) / len(words),
                "repeated": log(max(self._document.cased.count(text[:-1]), 1)),
                "repeats a word": len(set(words)) < len(words),
                "names employer": bool(_COMPANY.search(text)),
                "ends in name": text[-1] in "」』",
                "has の twice": links.count("の") > 1,
            }
        )
        return features


def _kind(head: Chunk) -> HookKind | None:
    last = head.words[-1]
    if head.kind == "noun":
        is_complete = last.pos == "noun" and "非自立" not in last.tags and head.ending != "な"
        return "noun" if is_complete else None
    # The dictionary form of a negative, passive or causative verb would say something else.
    is_changed = any(is_negative(ending) or "接尾" in ending.tags for ending in head.endings)
    return "clause" if head.kind == "verb" and not is_changed else None


def _tails(head: Chunk, kind: HookKind) -> Iterator[str]:
    """The ways to write a span's last chunk. 家計簿アプリ「X」 may go without its name."""
    if kind == "clause":
        verb = head.words[-1]
        yield head.stem.removesuffix(verb.text) + verb.lemma
        return
    yield head.stem
    if head.is_named and len(head.words) > 1 and head.words[-2].pos == "noun":
        yield re.sub("[「『][^「『]*$", "", head.stem)


def _can_start(chunk: Chunk) -> bool:
    first = chunk.words[0]
    is_dependent = not first.tags.isdisjoint(["非自立", "接尾"]) or _NEEDS_ITS_START.fullmatch(
        first.lemma
    )
    return first.pos not in ("particle", "auxiliary", "mark") and not is_dependent


def _sentence_features(segment: Segment) -> Features:
    sentence, last = segment.sentence, segment.chunks[-1]
    heading = sentence.heading
    form = "item" if sentence.is_list_item else "sentence" if "。" in sentence.text else "line"
    return indicators(
        f"sentence {bucket(sentence.number)}",
        f"tenth {10 * sentence.number // len(sentence.document)}",
        f"after heading {bucket(sentence.number - heading.number) if heading else None}",
        f"form {form} {sentence.is_heading} {segment.is_quoted}",
        f"predicate {last.lemma}",
        f"predicate ending {last.ending}",
        f"last mark {sentence.text[-1] if sentence.tokens[-1].pos == 'mark' else ''}",
        f"employer is subject {bool(_COMPANY.search(sentence.text[:20]))}",
        f"denies {any(map(is_negative, last.endings))}",
        *(f"label {noun}" for noun in label_nouns(sentence)),
    )


def label_nouns(sentence: Sentence) -> Iterator[str]:
    """Of its heading and its own label. Nouns such as 事業 and 必須 mean the same on any board."""
    for labelled in (sentence.heading, sentence):
        if labelled and labelled.label:
            nouns = (
                token.text for token in content_words(labelled.tokens[:6]) if token.pos == "noun"
            )
            yield from (noun for noun in nouns if noun in labelled.label)


def end_features(chunks: Sequence[Chunk], end: int, kind: HookKind) -> Features:
    head = chunks[end]
    governor = chunks[head.head] if head.head < len(chunks) else None
    following = chunks[end + 1] if end + 1 < len(chunks) else None
    link = head.link + "、" * head.has_comma
    return indicators(
        f"{kind} head {head.lemma}",
        f"{kind} head class {word_class(head.words[-1])} {min(len(head.words), 4)}",
        f"{kind} link {link}",
        f"{kind} ending {head.ending}",
        f"{kind} from end {min(len(chunks) - 1 - end, 4)}",
        f"{kind} governor {governor.lemma if governor else None}",
        f"{kind} governed {head.link} {governor.lemma if governor else None}",
        f"{kind} before {link} {word_class(following.words[0]) if following else None}",
        f"{kind} of named {head.link in (ATTRIBUTIVE, BARE) and bool(governor and governor.is_named)}",
    )


def start_features(chunks: Sequence[Chunk], start: int, end: int, kind: HookKind) -> Features:
    """A span reads as cut off if it starts after something that its words need."""
    first, before = chunks[start], chunks[start - 1] if start else None
    after = f"{before.link}{'、' * before.has_comma}" if before else "nothing"
    return indicators(
        f"after {after}",
        f"after {after} starts {first.kind} {first.link if start < end else kind}",
        f"first word {first.words[0].lemma}",
        f"first class {word_class(first.words[0])} {min(len(first.words), 3)}",
        *(
            f"{kind} loses {chunk.link} of {chunks[chunk.head].kind} {chunk.head == end} {chunk is before}"
            for chunk in chunks[:start]
            if start <= chunk.head <= end
        ),
    )
