"""Kimura's subtask. Each model mines its own phrases, so that a search can vary it."""

from dataclasses import replace

import numpy as np

from jobmtl.config.tree import TagsConfig
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.model.lexicon import Lexicon
from jobmtl.text.subword_phrases import BARRIER, COMMON, Phrases
from jobmtl.text.vocabulary import FIRST_WORD

_SHOWN = 10

TopPhrases = dict[str, list[str]]
"""For the report, by category. Phrases that several categories share are under ""."""


def with_tags(
    examples: Examples, lexicon: Lexicon, config: TagsConfig
) -> tuple[Examples, TopPhrases]:
    """Mines the frequent phrases, and adds their IOB2 tags to the examples' targets."""
    if config.variant is None:
        return examples, {}
    ids = examples.tokens.values
    if lexicon.backbone is None:
        # An id past the vocabulary means a different word in each posting.
        barred = ids >= len(lexicon.vocabulary)
    else:
        barred = np.isin(ids, lexicon.backbone.special_ids)
    codes = Ragged(np.where(barred, ord(BARRIER), ids + 1), examples.tokens.offsets)
    texts = ["".join(map(chr, row)) for row in codes.rows()]
    labels = examples.targets["category"].rows() if lexicon.labels else [[] for _ in texts]
    phrases = Phrases.of(texts, labels, config.variant, config.phrases)
    tags = Ragged.of(map(phrases.tag, texts))
    tagged = replace(examples, targets={**examples.targets, "tags": tags})
    return tagged, _top_phrases(phrases, lexicon)


def _top_phrases(phrases: Phrases, lexicon: Lexicon) -> TopPhrases:
    by_group: dict[int, list[str]] = {}
    for phrase, group in phrases.groups.items():
        if len(shown := by_group.setdefault(group, [])) < _SHOWN:
            shown.append(_text_of([ord(token) - 1 for token in phrase], lexicon))
    return {"" if g == COMMON else lexicon.labels[g - 1]: by_group[g] for g in sorted(by_group)}


def _text_of(ids: list[int], lexicon: Lexicon) -> str:
    if lexicon.backbone is not None:
        return lexicon.backbone.text_of(ids)
    return " ".join(lexicon.words[id_ - FIRST_WORD] for id_ in ids)
