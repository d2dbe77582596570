"""Hooks: whole noun phrases and clauses of a posting that a headline could quote."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter
from typing import Literal

from jobmtl.guards.morphology import is_negative
from jobmtl.guards.sentences import Sentence
from jobmtl.guards.wording import any_of
from jobmtl.spans.chunks import FINAL, Chunk, Segment, segments_of
from jobmtl.spans.hook_features import (
    end_features,
    segment_features,
    start_features,
    wording_features,
)
from jobmtl.spans.linear import FeatureParts, Features
from jobmtl.spans.sentence_features import is_quotable, sentence_features
from jobmtl.spans.topics import SectionedDocument, Topics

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


@dataclass(slots=True)
class Hook:
    text: str
    """A clause ends in its verb's dictionary form."""
    kind: HookKind
    segment: Segment
    start: int
    end: int
    """The positions of its first and last chunks in the segment, leaving aside `subject`."""
    subject: range = range(0)
    """Those of the earlier chunks that a statement takes for its subject."""

    @property
    def chunks(self) -> list[Chunk]:
        chunks, subject = self.segment.chunks, self.subject
        return chunks[subject.start : subject.stop] + chunks[self.start : self.end + 1]

    @property
    def head(self) -> Chunk:
        return self.segment.chunks[self.end]

    @property
    def continuative(self) -> str:
        """A clause in the form before たい and ませんか: つくり, 変え, 開発し."""
        verb = self.head.words[-1]
        if any(tag.startswith("五段") for tag in verb.tags):
            return self.text[:-1] + self.text[-1].translate(_U_TO_I)
        if verb.lemma.endswith(("する", "ずる")):
            return self.text[:-2] + ("し" if verb.lemma[-2] == "す" else "じ")
        return self.text[:-2] + "き" if verb.lemma == "くる" else self.text[:-1]

    @property
    def words(self) -> frozenset[str]:
        return frozenset(word.lemma for chunk in self.chunks for word in chunk.content)


class HookFinder:
    """Lists one posting's hooks, and gives the features that the hook ranker weighs."""

    MAX_CHARS = 28
    """This leaves room for the job title."""
    SENTENCES = 12
    """How many are parsed. More gave no better hooks."""

    def __init__(self, document: SectionedDocument, rarity: Mapping[str, float]) -> None:
        self._document = document
        self.quotable = list(filter(is_quotable, document))
        self._topics = Topics(document, rarity, self.focus(document))

    def sentences(self) -> Iterator[tuple[Sentence, Features]]:
        features = sentence_features(self._document, self.quotable, self._topics.focus)
        return zip(self.quotable, features, strict=True)

    def hooks(self, sentences: Iterable[Sentence]) -> Iterator[Hook]:
        for segment in chain.from_iterable(map(segments_of, sentences)):
            yield from self.hooks_in(segment)

    def features(self, hooks: Iterable[Hook]) -> Iterator[FeatureParts]:
        """Of each hook. Neighbours share the parts for what they have in common."""
        for segment, in_segment in groupby(hooks, attrgetter("segment")):
            of_segment = segment_features(segment, self._topics.focus)
            for (end, kind), with_end in groupby(in_segment, attrgetter("end", "kind")):
                of_end = end_features(segment.chunks, end, kind)
                for start, with_edges in groupby(with_end, attrgetter("start")):
                    of_start = start_features(segment.chunks, start, end, kind)
                    for hook in with_edges:
                        yield of_segment, of_end, of_start, self.own_features(hook)

    def own_features(self, hook: Hook) -> Features:
        chunks = hook.chunks
        words = [word for chunk in chunks for word in chunk.content] or hook.head.words
        features = wording_features(hook.text, hook.kind, chunks)
        features |= self._topics.features(hook.text, words)
        return features

    def focus(self, document: SectionedDocument) -> range:
        """The sentences that a hook should concern."""
        return document.section

    def hooks_in(self, segment: Segment) -> Iterator[Hook]:
        for end, head in enumerate(segment.chunks):
            if (kind := kind_of(head)) and not _HIRING.fullmatch(head.lemma):
                yield from self.hooks_ending(segment, end, kind)

    def hooks_ending(self, segment: Segment, end: int, kind: HookKind) -> Iterator[Hook]:
        for tail in _tails(segment.chunks[end], kind):
            for start, text in self.spans(segment.chunks, end, tail):
                if len(text) >= _MIN_CHARS and (kind == "noun" or start < end):
                    yield Hook(text, kind, segment, start, end)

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
