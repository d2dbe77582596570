"""Hooks: whole noun phrases and clauses of a posting that a headline could quote."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal

from jobmtl.guards.morphology import is_negative
from jobmtl.guards.sentences import Document, Sentence
from jobmtl.guards.wording import any_of
from jobmtl.spans.chunks import FINAL, Chunk, Segment, segments_of
from jobmtl.spans.hook_features import (
    end_features,
    segment_features,
    start_features,
    wording_features,
)
from jobmtl.spans.linear import Features
from jobmtl.spans.sentence_features import quotable_sentences
from jobmtl.spans.topics import Topics, job_section

HookKind = Literal["noun", "clause", "statement"]

_MIN_CHARS = 6
# These point to something that the headline won't have.
_POINTS_BACK = any_of("""
    [こそあ](の|れ|こ|ちら|んな|うした|ういう|ういった) 以下 下記 上記 同[社店園院氏作] 本作 彼
    そして
""")
_CANNOT_START = any_of("""
    する ある いる ない なる できる いう また かつ 且つ さらに しかし および 及び つまり ため
    [ぁぃぅぇぉっゃゅょァィゥェォッャュョー].*
""")
# The frame says this already, and of the right job.
_HIRING = any_of("募集 採用 応募 歓迎 求める")
_U_TO_I = str.maketrans("うくぐすつぬぶむる", "いきぎしちにびみり")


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
        """A clause in the form before たい and ませんか: つくり, 変え, 開発し."""
        verb = self.head.words[-1]
        if any(tag.startswith("五段") for tag in verb.tags):
            return self.text[:-1] + self.text[-1].translate(_U_TO_I)
        if verb.lemma.endswith(("する", "ずる")):
            return self.text[:-2] + ("し" if verb.lemma[-2] == "す" else "じ")
        return self.text[:-2] + "き" if verb.lemma == "くる" else self.text[:-1]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word.lemma for chunk in self.chunks for word in chunk.content)


class HookFinder:
    """Lists one posting's hooks, each with the features that the hook ranker weighs."""

    MAX_CHARS = 28
    """This leaves room for the job title."""
    SENTENCES = 12
    """How many are parsed. More gave no better hooks."""

    def __init__(self, document: Document, rarity: Mapping[str, float]) -> None:
        self._document = document
        self._topics = Topics(document, rarity, self.focus(document))

    def sentences(self) -> Iterator[tuple[Sentence, Features]]:
        return quotable_sentences(self._document, self._topics.focus)

    def hooks(self, sentences: Iterable[Sentence]) -> Iterator[Hook]:
        for segment in chain.from_iterable(map(segments_of, sentences)):
            yield from self.hooks_in(segment, segment_features(segment, self._topics.focus))

    def focus(self, document: Document) -> range:
        """The sentences that a hook should concern."""
        return job_section(document)

    def hooks_in(self, segment: Segment, of_sentence: Features) -> Iterator[Hook]:
        for end, head in enumerate(segment.chunks):
            if (kind := kind_of(head)) and not _HIRING.fullmatch(head.lemma):
                yield from self.hooks_ending(segment.chunks, end, kind, of_sentence)

    def hooks_ending(
        self, chunks: Sequence[Chunk], end: int, kind: HookKind, of_sentence: Features
    ) -> Iterator[Hook]:
        spans = [
            (start, text)
            for tail in _tails(chunks[end], kind)
            for start, text in self.spans(chunks, end, tail)
            if len(text) >= _MIN_CHARS and (kind == "noun" or start < end)
        ]
        of_end = of_sentence | end_features(chunks, end, kind) if spans else {}
        for start, text in spans:
            of_edges = of_end | start_features(chunks, start, end, kind)
            yield self.hook(text, kind, chunks[start : end + 1], of_edges)

    def spans(self, chunks: Sequence[Chunk], end: int, text: str) -> Iterator[tuple[int, str]]:
        """Grows the last chunk's `text` leftwards, while all that it gains depends on it."""
        for start in range(end, -1, -1):
            chunk = chunks[start]
            if start < end:
                text = chunk.text + text
                if chunk.head > end or chunk.link == FINAL or chunk.link.endswith("は"):
                    return
            if len(text) > self.MAX_CHARS or _POINTS_BACK.match(chunk.stem):
                return
            loses_object = any(c.link == "を" and c.head <= end for c in chunk.pending)
            if _can_start(chunk) and not loses_object:
                yield start, text

    def hook(self, text: str, kind: HookKind, chunks: Sequence[Chunk], of_edges: Features) -> Hook:
        words = [word for chunk in chunks for word in chunk.content] or chunks[-1].words
        of_span = wording_features(text, kind, chunks) | self._topics.features(text, words)
        return Hook(text, kind, chunks, of_edges | of_span)


def kind_of(head: Chunk) -> HookKind | None:
    """Of the hooks that may end in a chunk."""
    last = head.words[-1]
    if head.kind == "noun":
        is_complete = last.pos == "noun" and "非自立" not in last.tags and head.ending != "な"
        return "noun" if is_complete else None
    # The dictionary form of a negative, passive or causative verb would say something else.
    is_changed = any(is_negative(ending) or "接尾" in ending.tags for ending in head.endings)
    return "clause" if head.kind == "verb" and not is_changed else None


def _tails(head: Chunk, kind: HookKind) -> Iterator[str]:
    """The ways to write a span's last chunk. 家計簿アプリ「X」 may go without its name."""
    yield head.dictionary_form if kind == "clause" else head.stem
    if head.is_named and len(head.words) > 1 and head.words[-2].pos == "noun":
        yield re.sub("[「『][^「『]*$", "", head.stem)


def _can_start(chunk: Chunk) -> bool:
    first = chunk.words[0]
    is_dependent = first.tags & {"非自立", "接尾"} or _CANNOT_START.fullmatch(first.lemma)
    return first.pos not in ("particle", "auxiliary", "mark") and not is_dependent
