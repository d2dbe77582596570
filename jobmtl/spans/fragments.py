"""How well a posting supports the way that a freely written headline joins its words.

A decoder's usual mistake is to join true words falsely. So each dependency of the headline is
looked for in the posting, as in Goyal and Durrett (2020).
"""

from collections import Counter
from collections.abc import Iterator
from math import log1p

from jobmtl.guards.sentences import Document
from jobmtl.spans.analysis import Analysis
from jobmtl.spans.chunks import Chunk, content_words, segments_of, word_class
from jobmtl.spans.frames import parts_of
from jobmtl.spans.linear import Features, indicators
from jobmtl.spans.quality import title_features

_HOOKS_COMPARED = 10
_MIN_FRAGMENT_CHARS = 2


def text_features(text: str, analysis: Analysis) -> Features:
    headline, posting = Document(text), analysis.document
    segments = [segment for sentence in headline for segment in segments_of(sentence)]
    lemmas = {word.lemma for sentence in headline for word in content_words(sentence.tokens)}
    counts = Counter[str]()
    for _, chunks, is_quoted in segments:
        counts.update(f"{name} {is_quoted}" for name in _dependencies(chunks, posting))
        counts[f"segment ends {chunks[-1].kind} {chunks[-1].link}"] += 1
    fragments = list(_fragments(headline.text, posting.text))
    overlaps = [
        len(lemmas & hook.words) / len(lemmas | hook.words | {""})
        for hook, _, _ in analysis.hooks[:_HOOKS_COMPARED]
    ]
    features = {name: log1p(count) for name, count in counts.items()} | {
        "fragments": log1p(len(fragments)),
        "copied": sum(fragments) / len(text),
        "longest fragment": max(fragments, default=0) / len(text),
        "content words": log1p(len(lemmas)),
        "best hook": max(overlaps, default=0),
        "segments": log1p(len(segments)),
    }
    if analysis.is_article:
        return features
    if (parts := parts_of(text)) is None:
        return features | indicators("no title")
    title = analysis.rank_title(parts.title + "インターン" * ("インターン" in text))
    return features | title_features(title) | indicators(f"has hook {parts.has_hook}")


def _dependencies(chunks: list[Chunk], posting: Document) -> Iterator[str]:
    """A name for each chunk, and for each link between two, with where the posting has it."""
    for chunk in chunks:
        stem = chunk.stem.lower().strip("「」『』")
        shape = f"{word_class(chunk.words[-1])} of {min(len(chunk.words), 2)}"
        yield f"{shape} found {posting.has(stem)}"
        if chunk.head < len(chunks):
            head = chunks[chunk.head]
            word, governor = chunk.words[-1].text.strip("「」『』"), head.lemma
            if posting.has(word + chunk.ending + head.words[0].text):
                support = "adjacent"
            elif any(
                governor[:-1] in s.text for s in posting.sentences_with([word + chunk.ending])
            ):
                support = "in one sentence"
            else:
                support = "apart"
            yield f"link {support}"
            yield f"link {chunk.link} {support}"


def _fragments(headline: str, posting: str) -> Iterator[int]:
    """The lengths of the longest runs that the posting has too (Grusky et al., 2018)."""
    start = 0
    while start < len(headline):
        end = start + 1
        while end < len(headline) and headline[start : end + 1] in posting:
            end += 1
        if end - start >= _MIN_FRAGMENT_CHARS:
            yield end - start
        start = end
