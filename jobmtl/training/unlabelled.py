"""What the rows with only a body give to preparation: more words, and more text for fastText."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.tokenizer import TokenizedTexts
from jobmtl.text.words import key_of

# Such a word's embedding is its fastText vector alone, which takes several contexts to learn.
_MIN_BODIES = 5


def body_counts(bodies: TokenizedTexts) -> NDArray[np.int64]:
    """For each spelling, how many bodies have it."""
    counts = np.zeros(len(bodies.completed().spellings), dtype=np.int64)
    for row in range(len(bodies)):
        counts[bodies.numbers(row)] += 1
    return counts


def common_words(bodies: TokenizedTexts) -> list[str]:
    """The spellings that several bodies have, commonest first."""
    counts = body_counts(bodies)
    ranked = np.argsort(-counts, kind="stable")[: (counts >= _MIN_BODIES).sum()]
    return [bodies.spellings[number] for number in ranked]


def append_text(bodies: TokenizedTexts, path: Path) -> None:
    """Adds a line of keys for each body to fastText's training text."""
    keys = np.array(list(map(key_of, bodies.completed().spellings)), dtype=object)
    with path.open("a", encoding="utf-8") as text:
        for row in range(len(bodies)):
            text.write(" ".join(keys[bodies.numbers(row)].tolist()) + "\n")
