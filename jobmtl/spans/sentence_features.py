"""What the sentence ranker knows of a sentence. Only the best few are then parsed for hooks.

It reads characters and not words, since MeCab's analysis of a whole posting is the dearest step.
"""

import re
from collections import Counter
from collections.abc import Iterator
from math import log

from jobmtl.guards.sentences import Document, Sentence
from jobmtl.spans.linear import Features, bucket, indicators
from jobmtl.spans.topics import place_of

# Roughly a word: two kanji, a loanword or a Latin name.
_TERM = re.compile("[一-鿿]{2}|[ァ-ヶー]{3,}|[a-z]{2,}")
_MIN_CHARS = 6


def quotable_sentences(document: Document, focus: range) -> Iterator[tuple[Sentence, Features]]:
    terms = [_TERM.findall(sentence.text) for sentence in document]
    counts = Counter(term for own in terms for term in set(own))
    in_focus = {term for own in terms[focus.start : focus.stop] for term in own}
    for sentence, own in zip(document, terms, strict=True):
        if len(text := sentence.text) < _MIN_CHARS or not sentence.is_japanese or sentence.is_cut:
            continue
        repeats = [log(counts[term]) for term in own] or [0]
        features = position_features(sentence, focus) | indicators(
            f"chars {bucket(len(text))}",
            f"starts {text[:2]}",
            f"ends {text[-3:]}",
            f"ends {text[-7:]}",
            f"quotes {'「' in text or '『' in text}",
            f"has object {'を' in text}",
            *(f"label {term}" for term in _TERM.findall(sentence.labels)),
        )
        features |= dict.fromkeys((f"term {term}" for term in own), len(repeats) ** -0.5)
        features["most repeated"], features["repeated"] = max(repeats), sum(repeats) / len(repeats)
        features["share in focus"] = sum(term in in_focus for term in own) / len(repeats)
        yield sentence, features


def position_features(sentence: Sentence, focus: range) -> Features:
    heading, place = sentence.heading, place_of(sentence, focus)
    form = "item" if sentence.is_list_item else "sentence" if "。" in sentence.text else "line"
    return indicators(
        f"sentence {bucket(sentence.number)}",
        f"tenth {10 * sentence.number // len(sentence.document)}",
        f"{place} focus",
        f"{place} focus {form}",
        f"after heading {bucket(sentence.number - heading.number) if heading else None}",
        f"form {form} {sentence.is_heading}",
    )
