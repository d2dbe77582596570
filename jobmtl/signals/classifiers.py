"""Which category a headline or a phrase sounds like: naive Bayes over its content words."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_MAX_WORDS = 20_000
# Each word's counts are joined by this many cases that follow the categories' own shares.
_SMOOTHING = 3


@dataclass(frozen=True)
class TitleClassifier:
    words: list[str]
    lifts: NDArray[np.float16]
    """For each word and category, the log of how much likelier the word makes it. The last row is
    the categories' log shares."""

    @classmethod
    def fit(
        cls, titles: Sequence[tuple[Collection[str], Sequence[int]]], label_count: int
    ) -> "TitleClassifier":
        """Each title is its words, and its posting's labels."""
        seen = Counter(word for words, _ in titles for word in sorted(words))
        rows = {word: row for row, (word, _) in enumerate(seen.most_common(_MAX_WORDS))}
        counts = np.zeros((len(rows) + 1, label_count))
        for words, labels in titles:
            for label in labels:
                counts[[-1, *(rows[word] for word in words if word in rows)], label] += 1 / len(
                    labels
                )
        shares = (counts[-1] + 1) / (counts[-1] + 1).sum()
        lifts = np.log((counts / shares + _SMOOTHING) / (counts.sum(1, keepdims=True) + _SMOOTHING))
        lifts[-1] = np.log(shares)
        return cls(list(rows), lifts.astype(np.float16))

    def log_probabilities(self, titles: Iterable[Collection[str]]) -> NDArray[np.float32]:
        """A row for each title."""
        logits = []
        for words in titles:
            rows = sorted(self._rows[word] for word in words if word in self._rows)
            # A title's words are far from independent, so together they count for less.
            logits.append(self._lifts[rows].sum(axis=0) / max(len(rows), 1) ** 0.4)
        return log_softmax(np.array(logits) + self._lifts[-1])

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _lifts(self) -> NDArray[np.float32]:
        return self.lifts.astype(np.float32)


def log_softmax(logits: NDArray[np.floating]) -> NDArray[np.float32]:
    """Over the last axis. SciPy's takes ten times as long on a few numbers."""
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True), np.float32)
