"""What the hook ranker knows of a span: its sentence, its two edges, and its own words.

The starter's weights are stored under these names, so `make starter` must follow any change.
"""

import re
from collections.abc import Iterator, Sequence

from jobmtl.guards.morphology import is_negative
from jobmtl.guards.sentences import Sentence
from jobmtl.spans.chunks import ATTRIBUTIVE, BARE, Chunk, Segment, content_words
from jobmtl.spans.linear import Features, indicators
from jobmtl.spans.sentence_features import position_features

_EMPLOYER = re.compile("株式会社|合同会社|有限会社|法人|当社|弊社|私たち|私達|わたしたち|我々")
_SUBJECT_CHARS, _LABEL_WORDS = 20, 6


def segment_features(segment: Segment, focus: range) -> Features:
    sentence, last = segment.sentence, segment.chunks[-1]
    return position_features(sentence, focus) | indicators(
        f"quoted {segment.is_quoted}",
        f"predicate {last.lemma}",
        f"predicate ending {last.ending}",
        f"last mark {sentence.text[-1] if sentence.tokens[-1].pos == 'mark' else ''}",
        f"employer is subject {bool(_EMPLOYER.search(sentence.text[:_SUBJECT_CHARS]))}",
        f"denies {any(map(is_negative, last.endings))}",
        *(f"label {noun}" for noun in label_nouns(sentence)),
    )


def label_nouns(sentence: Sentence) -> Iterator[str]:
    """Of its heading and its own label. Nouns such as 事業 and 必須 mean the same on any board."""
    for labelled in (sentence.heading, sentence):
        if labelled and labelled.label:
            words = content_words(labelled.tokens[:_LABEL_WORDS])
            yield from (w.text for w in words if w.pos == "noun" and w.text in labelled.label)


def start_features(chunks: Sequence[Chunk], start: int, end: int, kind: str) -> Features:
    """A span reads as cut off if it starts after something that its words need."""
    first, before = chunks[start], chunks[start - 1] if start else None
    after = before.link_with_comma if before else "nothing"
    features = indicators(
        f"after {after}",
        f"after {after} starts {first.kind} {first.link if start < end else kind}",
        f"first word {first.words[0].lemma}",
        f"first class {first.classes[0]} {min(len(first.words), 3)}",
    )
    for lost in first.pending:
        if lost.head <= end:
            loss = f"{lost.link} of {chunks[lost.head].kind} {lost.head == end} {lost is before}"
            features[f"{kind} loses {loss}"] = 1.0
    return features


def end_features(chunks: Sequence[Chunk], end: int, kind: str) -> Features:
    """What follows a span tells what it is: the object of 運営する is the company's product."""
    head = chunks[end]
    governor = chunks[head.head] if head.head < len(chunks) else None
    following = chunks[end + 1].classes[0] if end + 1 < len(chunks) else None
    describes_a_name = head.link in (ATTRIBUTIVE, BARE) and bool(governor and governor.is_named)
    return indicators(
        f"{kind} head {head.lemma}",
        f"{kind} head class {head.classes[-1]} {min(len(head.words), 4)}",
        f"{kind} link {head.link_with_comma}",
        f"{kind} ending {head.ending}",
        f"{kind} from end {min(len(chunks) - 1 - end, 4)}",
        f"{kind} governor {governor and governor.lemma}",
        f"{kind} governed {head.link} {governor and governor.lemma}",
        f"{kind} before {head.link_with_comma} {following}",
        f"{kind} describes a name {describes_a_name}",
    )


def wording_features(text: str, kind: str, chunks: Sequence[Chunk]) -> Features:
    links = [chunk.link_with_comma for chunk in chunks[:-1]]
    lemmas = [word.lemma for chunk in chunks for word in chunk.content]
    features = {
        f"{kind} chars {len(text) // 4}": 1.0,
        f"{kind} links {' '.join(links[-3:])}": 1.0,
        f"{kind} chunks {min(len(chunks), 7)}": 1.0,
        "repeats a word": len(set(lemmas)) < len(lemmas),
        "names employer": bool(_EMPLOYER.search(text)),
        "ends in name": text[-1] in "」』",
        "has の twice": links.count("の") > 1,
    }
    for chunk in chunks[:-1]:
        features[f"{kind} has {chunk.link_with_comma}"] = 1.0
        features[f"inner {chunk.kind} {chunk.link}"] = 1.0
    for chunk in chunks:
        for word_class in chunk.classes:
            features[f"has {word_class}"] = 1.0
    share = (len(lemmas) or 1) ** -0.5
    for lemma in lemmas:
        features[f"word {lemma}"] = share
    return features
