"""Statements: a sentence cut down to its subject and last clause, as a news headline is.

This is compression by deletion (Filippova et al., 2015), with one gap.
"""

from collections.abc import Iterator, Sequence

from jobmtl.guards.morphology import is_negative
from jobmtl.guards.wording import any_of
from jobmtl.spans.chunks import ATTRIBUTIVE, FINAL, Chunk, Segment
from jobmtl.spans.hook_features import start_features
from jobmtl.spans.hooks import Hook, HookFinder, kind_of
from jobmtl.spans.linear import Features, bucket, indicators
from jobmtl.spans.topics import SectionedDocument

# 映画が公開 is passive without saying so, but 選手が告訴 would make the accused the accuser.
_DONE_TO_THINGS = any_of("公開 発売 発表 開催 決定 解禁 配信 放送 上映 実施 開始 リリース 更新")
_MAX_SUBJECT_CHARS, _MAX_SUBJECTS, _SUBJECTS_TRIED = 24, 3, 9
_MIN_CHARS, _LEAD_SENTENCES = 12, 3


class StatementFinder(HookFinder):
    """Finds statements beside the noun phrases. A bare clause is no headline for an article."""

    MAX_CHARS, SENTENCES = 46, 8

    def focus(self, document: SectionedDocument) -> range:
        return range(_LEAD_SENTENCES)

    def hooks_in(self, segment: Segment) -> Iterator[Hook]:
        chunks = segment.chunks
        subjects = list(self._subjects(chunks))
        for end, head in enumerate(chunks):
            if kind_of(head) == "noun":
                yield from self.hooks_ending(segment, end, "noun")
            if (tail := _predicate(head)) is None:
                continue
            for start, clause in self.spans(chunks, end, tail):
                if len(clause) >= _MIN_CHARS:
                    yield Hook(clause, "statement", segment, start, end)
                earlier = [subject for subject in subjects if subject[1] < start]
                for first, last, subject in earlier[-_SUBJECTS_TRIED:]:
                    text = subject + ("が" if chunks[last].link == "が" else "、") + clause
                    is_listed_already = last + 1 == start and chunks[last].link_with_comma == "が"
                    if _MIN_CHARS <= len(text) <= self.MAX_CHARS and not is_listed_already:
                        yield Hook(text, "statement", segment, start, end, range(first, last + 1))

    def own_features(self, hook: Hook) -> Features:
        features = super().own_features(hook)
        if hook.subject:
            features |= _subject_features(hook)
        elif hook.kind == "statement":
            has_subject = any(c.link == "が" and c.head == hook.end for c in hook.chunks)
            features[f"own subject {has_subject} {hook.head.kind}"] = 1.0
        return features

    def _subjects(self, chunks: Sequence[Chunk]) -> Iterator[tuple[int, int, str]]:
        """The first and last chunk of each, and its text without the particle."""
        for last, chunk in enumerate(chunks):
            if (
                chunk.kind == "noun"
                and chunk.link in ("は", "が", "では")
                and "非自立" not in chunk.words[-1].tags
            ):
                spans = list(self.spans(chunks, last, chunk.stem))[:_MAX_SUBJECTS]
                yield from ((first, last, s) for first, s in spans if len(s) <= _MAX_SUBJECT_CHARS)


def _predicate(head: Chunk) -> str | None:
    """A predicate as a headline has it: 発表した and 発表されました are both 発表."""
    if head.kind == "noun":
        return head.stem if head.ending in ("だ", "です", "だった", "でした", "である") else None
    verb = head.words[-1]
    if head.kind != "verb" or head.link == ATTRIBUTIVE:
        return None
    is_modal = any(
        is_negative(e) or e.lemma in ("たい", "う", "たら", "ば", "か", "せる")
        for e in head.endings
    )
    is_passive = any("接尾" in ending.tags for ending in head.endings)
    if verb.lemma == "する" and len(head.words) > 1 and not is_modal:
        noun = head.stem.removesuffix(verb.text)
        return f"{noun}される" if is_passive and not _DONE_TO_THINGS.search(noun) else noun
    if head.link == FINAL and not any(e.lemma in ("ます", "です") for e in head.endings):
        return head.stem + head.ending
    return None if is_modal or is_passive else head.dictionary_form


def _subject_features(hook: Hook) -> Features:
    """Whether the subject is whole, and is really this predicate's."""
    chunks, first, last, end = hook.segment.chunks, hook.subject[0], hook.subject[-1], hook.end
    subject, between = chunks[last], chunks[last + 1 : end]
    link = subject.link_with_comma
    rivals = sorted({chunk.link for chunk in between if chunk.link in ("は", "が", "も")})
    of_start = start_features(chunks, first, last, "noun")
    return {f"subject {name}": 1.0 for name in of_start} | indicators(
        f"subject {link} governed {subject.head == end} final {end == len(chunks) - 1}",
        f"subject {link} rivals {rivals}",
        f"subject head {subject.lemma}",
        f"subject class {subject.classes[-1]} {'人名' in subject.words[0].tags}",
        f"subject {subject.link} gap {bucket(hook.start - last - 1)}",
    )
