"""Kimura's subtask on prepared examples. Each run mines anew, so that a search can vary it."""

from dataclasses import replace

import numpy as np

from jobmtl.config.tree import TagsConfig
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.model.lexicon import Lexicon
from jobmtl.text.subword_phrases import BARRIER, COMMON, Phrases
from jobmtl.text.vocabulary import FIRST_WORD

_SHOWN = 10


def with_tags(examples: Examples, lexicon: Lexicon, config: TagsConfig) -> Examples:
    if config.variant is None:
        return examples
    texts, phrases = _mined(examples, lexicon, config)
    return replace(
        examples, targets=examples.targets | {"tags": Ragged.of(map(phrases.tag, texts))}
    )


def top_phrases(examples: Examples, lexicon: Lexicon, config: TagsConfig) -> dict[str, list[str]]:
    """Under each category, and under the empty name those that belong to no one category."""
    if config.variant is None:
        return {}
    by_group: dict[int, list[str]] = {}
    for phrase, group in _mined(examples, lexicon, config)[1].groups.items():
        if len(own := by_group.setdefault(group, [])) < _SHOWN:
            own.append(_text_of([ord(token) - 1 for token in phrase], lexicon))
    return {"" if g == COMMON else lexicon.labels[g - 1]: by_group[g] for g in sorted(by_group)}


def _mined(examples: Examples, lexicon: Lexicon, config: TagsConfig) -> tuple[list[str], Phrases]:
    assert config.variant is not None
    ids = examples.tokens.values
    if lexicon.backbone is None:
        # An id past the vocabulary is another word in each posting.
        barred = ids >= len(lexicon.vocabulary)
    else:
        barred = np.isin(ids, lexicon.backbone.special_ids)
    codes = Ragged(np.where(barred, ord(BARRIER), ids + 1), examples.tokens.offsets)
    texts = ["".join(map(chr, row)) for row in codes.rows()]
    labels = examples.targets["category"].rows() if lexicon.labels else [[] for _ in texts]
    return texts, Phrases.of(texts, labels, config.variant, config.phrases)


def _text_of(ids: list[int], lexicon: Lexicon) -> str:
    if lexicon.backbone is not None:
        return lexicon.backbone.text_of(ids)
    return " ".join(lexicon.words[id_ - FIRST_WORD] for id_ in ids)
