"""Finds the training headlines that their bodies don't support.

A decoder that is trained on them learns to make things up (Matsumaru et al., arXiv 2005.00882).
"""

import re
import unicodedata
from collections.abc import Container

from jobmtl.guards.wording import wording
from jobmtl.text.hashing import is_content
from jobmtl.training.corpus import Corpus, TrainingText

# A headline is unsupported if its body lacks this many of its content words, and this share.
_MIN_MISSING, _MIN_MISSING_SHARE = 2, 1 / 3
# Above this share, rewording is the board's way. Below this count, every example is needed.
_MAX_UNSUPPORTED_SHARE, _MIN_TARGETS = 0.5, 50
# A word without its inflection: 携わり is found in 携わる, and "manager" in "managing".
_STEM = re.compile("[a-z]{5}|.*[\u4e00-\u9fff](?=[\u3041-\u309f]+$)")


def headlines_to_skip(corpus: Corpus, text: TrainingText, free: Container[str]) -> set[int]:
    """The rows whose headline should be no target. `free` is the board's own wording."""
    headlines = text.targets["headline"]
    total = sum(bool(headline.keys) for headline in headlines)
    unsupported, stock = set(), wording().stock
    for row, headline in enumerate(headlines):
        content = {k for k in headline.keys if is_content(k) and k not in free and k not in stock}
        missing = content.intersection(headline.not_in_body)
        # A body often describes a job without naming it.
        if "phrase" in text.targets:
            missing.difference_update(text.targets["phrase"][row].keys)
        if len(missing) >= _MIN_MISSING:
            missing = _not_in_any_form(missing, corpus.splits.train[row].body)
        if len(missing) >= max(_MIN_MISSING, _MIN_MISSING_SHARE * len(content)):
            unsupported.add(row)
    is_boards_way = len(unsupported) > _MAX_UNSUPPORTED_SHARE * total
    leaves_too_few = total - len(unsupported) < _MIN_TARGETS
    return set() if is_boards_way or leaves_too_few else unsupported


def _not_in_any_form(keys: set[str], body: str) -> set[str]:
    """Searches the text, since MeCab may split a compound one way there and another elsewhere."""
    folded = unicodedata.normalize("NFKC", body).lower()
    return {key for key in keys if (stem[0] if (stem := _STEM.match(key)) else key) not in folded}
