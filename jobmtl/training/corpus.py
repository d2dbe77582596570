"""A run's rows as words. Each body is tokenized once, by whichever step first needs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jobmtl.config import Config
from jobmtl.data.duplicates import has_duplicate_in
from jobmtl.data.splits import Splits
from jobmtl.schema import TEXT_TASKS, TextTask, can_score
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.signals.trade import TradeWords
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.subwords import Backbone
from jobmtl.text.tokenizer import TokenizedTexts, Tokenizer, detect_language
from jobmtl.text.words import Words, key_of
from jobmtl.training.hub import open_backbone

# Fewer rows than this would choose an epoch at random.
_MIN_SELECTION_ROWS = 10


class Corpus:
    def __init__(self, splits: Splits, config: Config) -> None:
        self.splits, self.config = splits, config
        language = config.text.language
        if language == "auto":
            language = detect_language([posting.body for posting in splits.train])
        self.tokenizer = Tokenizer(language, config.text.dictionary)
        self.train, self.valid, self.test = (
            TokenizedTexts([posting.body for posting in rows], self.tokenizer)
            for rows in splits.parts.values()
        )
        self.unlabelled = TokenizedTexts([row.body for row in splits.unlabelled], self.tokenizer)

    @cached_property
    def backbone(self) -> Backbone | None:
        return open_backbone(self.config.pretrained, self.splits.train)

    @cached_property
    def index(self) -> TfIdfIndex:
        train, others = self.train, self.unlabelled.completed()
        hashed = HashedTokens.of(others.spellings)
        return TfIdfIndex.build(
            self.splits.train,
            lambda row: HashedTokens.of(train[row].pieces),
            (hashed[others.numbers(row)] for row in range(len(others))),
        )

    @cached_property
    def trade_words(self) -> TradeWords | None:
        return TradeWords.fit(self.splits.train, lambda row: self.train[row].keys, self.tokenizer)

    @cached_property
    def calibration_rows(self) -> list[int]:
        """The validation rows that repeat no training row. A model has memorised the others."""
        train, valid = map(self.splits.sketches.of, (self.splits.train, self.splits.valid))
        return np.flatnonzero(~has_duplicate_in(valid, train)).tolist()

    @cached_property
    def selection_rows(self) -> list[int]:
        """The validation rows that choose epochs and trials. Repeats do, if few others could."""
        rows, valid, tasks = self.calibration_rows, self.splits.valid, self.splits.tasks
        is_enough = sum(can_score([valid[row]], tasks) for row in rows) >= _MIN_SELECTION_ROWS
        return rows if is_enough else list(range(len(valid)))

    def completed(self) -> Self:
        """With all that calibration and testing need, so that workers with a copy don't redo it."""
        self.valid.completed(), self.test.completed()
        if self.config.decode.joint:
            _ = self.index
        if self.config.decode.flag_other_trades:
            _ = self.trade_words
        return self


@dataclass(frozen=True)
class TrainingText:
    """The training rows as arrays, so that preparation needs no Python loop over their words."""

    bodies: list[NDArray[np.int32]]
    """Each whole body, as indices into `spellings`, `keys` and `hashed`."""
    spellings: list[str]
    keys: NDArray[np.object_]
    hashed: HashedTokens
    targets: dict[TextTask, list[Words]]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        rows, split, config = corpus.splits.train, corpus.tokenizer.split, corpus.config.text
        bodies = list(map(corpus.train.numbers, range(len(rows))))
        targets = {
            # One word past the limit tells a target that was cut from one that ends there.
            task: [split(row.answer(task) or "", config.max_words(task) + 1) for row in rows]
            for task in TEXT_TASKS
            if task in corpus.splits.tasks
        }
        spellings = corpus.train.spellings
        keys = np.array(list(map(key_of, spellings)), dtype=object)
        return cls(bodies, spellings, keys, HashedTokens.of(spellings), targets)

    def matches(self, row: int, pieces: Sequence[str]) -> NDArray[np.bool_]:
        """`pieces` by the body's words: true where the two have the same key."""
        body = self.hashed.hashes[self.bodies[row]]
        return np.asarray(HashedTokens.of(pieces).hashes[:, None] == body)

    def not_in_body(self, row: int, target: Words) -> set[str]:
        is_found = self.matches(row, target.pieces).sum(axis=1).tolist()
        return {key for key, found in zip(target.keys, is_found, strict=True) if not found}

    def write(self, path: Path) -> None:
        """For fastText, which learns from whole bodies and not only from what the network reads."""
        with path.open("w", encoding="utf-8") as text:
            text.writelines(" ".join(self.keys[body].tolist()) + "\n" for body in self.bodies)
            for rows in self.targets.values():
                text.writelines(" ".join(words.keys) + "\n" for words in rows if words.keys)
