"""What the sentence ranker knows of a sentence. Only the best few are then parsed for hooks.

It reads characters and not words, since MeCab's analysis of a whole posting is the dearest step.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from math import log

from jobmtl.guards.sentences import Document, Sentence
from jobmtl.spans.linear import Features, bucket, indicators
from jobmtl.spans.topics import place_of

# Roughly a word: two kanji, a loanword or a Latin name.
_TERM = re.compile("[一-鿿]{2}|[ァ-ヶー]{3,}|[a-z]{2,}")
_MIN_CHARS = 6


def is_quotable(sentence: Sentence) -> bool:
    return len(sentence.text) >= _MIN_CHARS and sentence.is_japanese and not sentence.is_cut


def sentence_features(
    document: Document, sentences: Iterable[Sentence], focus: range
) -> Iterator[Features]:
    """Of each of some of the document's `sentences`."""
    terms = [_TERM.findall(sentence.text) for sentence in document]
    counts = Counter(chain.from_iterable(map(set, terms)))
    in_focus = set(chain.from_iterable(terms[focus.start : focus.stop]))
    for sentence in sentences:
        text, own = sentence.text, terms[sentence.number]
        repeats = [log(counts[term]) for term in own] or [0]
        features = position_features(sentence, focus)
        features |= {
            f"chars {bucket(len(text))}": 1.0,
            f"starts {text[:2]}": 1.0,
            f"ends {text[-3:]}": 1.0,
            f"ends {text[-7:]}": 1.0,
            f"quotes {'「' in text or '『' in text}": 1.0,
            f"has object {'を' in text}": 1.0,
        }
        for term in _TERM.findall(sentence.labels):
            features[f"label {term}"] = 1.0
        share = len(repeats) ** -0.5
        for term in own:
            features[f"term {term}"] = share
        features["most repeated"], features["repeated"] = max(repeats), sum(repeats) / len(repeats)
        features["share in focus"] = sum(map(in_focus.__contains__, own)) / len(repeats)
        yield features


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
