"""A run's rows as words. Each body is tokenized once, by whichever step first needs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jobmtl.config import Config
from jobmtl.data.duplicates import has_duplicate_in
from jobmtl.data.splits import Splits
from jobmtl.schema import TEXT_TASKS, Bodies, TextTask, can_score
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.signals.trade import TradeWords
from jobmtl.text.hashing import HashedTokens, Hashes
from jobmtl.text.subwords import Backbone
from jobmtl.text.tokenizer import TokenizedTexts, Tokenizer, detect_language
from jobmtl.text.words import key_of
from jobmtl.training.hub import open_backbone

# Fewer rows than this would choose an epoch at random.
_MIN_SELECTION_ROWS = 10


class Corpus:
    def __init__(self, splits: Splits, config: Config) -> None:
        self.splits, self.config = splits, config
        language = config.text.language
        if language == "auto":
            language = detect_language(Bodies(splits.train))
        self.tokenizer = Tokenizer(language, config.text.dictionary)
        self.train, self.valid, self.test = (
            TokenizedTexts(Bodies(rows), self.tokenizer) for rows in splits.parts.values()
        )
        self.unlabelled = TokenizedTexts(Bodies(splits.unlabelled), self.tokenizer)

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


class Target(NamedTuple):
    """A row's phrase or headline, in a sixth of the memory of `Words`. Empty if it has none."""

    pieces: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    not_in_body: tuple[str, ...] = ()
    """Those of `keys` that the row's body lacks."""
    chars: int = 0
    """The length of its text, up to the end of its last word."""


@dataclass(frozen=True)
class TrainingText:
    """The training rows as arrays, so that preparation needs no Python loop over their words."""

    bodies: TokenizedTexts
    """Their `numbers` are indices into `keys` and `hashed` too."""
    keys: NDArray[np.object_]
    hashed: HashedTokens
    targets: dict[TextTask, list[Target]]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        bodies = corpus.train.completed()
        keys = np.array(list(map(key_of, bodies.spellings)), dtype=object)
        hashed = HashedTokens.of(bodies.spellings)
        tasks = [task for task in TEXT_TASKS if task in corpus.splits.tasks]
        return cls(bodies, keys, hashed, {t: list(_targets(corpus, t, hashed)) for t in tasks})

    def body(self, row: int) -> HashedTokens:
        return self.hashed[self.bodies.numbers(row)]

    def write(self, path: Path) -> None:
        """For fastText, which learns from whole bodies and not only from what the network reads."""
        with path.open("w", encoding="utf-8") as text:
            for row in range(len(self.bodies)):
                text.write(" ".join(self.keys[self.bodies.numbers(row)].tolist()) + "\n")
            for rows in self.targets.values():
                text.writelines(" ".join(target.keys) + "\n" for target in rows if target.keys)


def matches(pieces: Sequence[str], body: Hashes) -> NDArray[np.bool_]:
    """`pieces` by the body's words: true where the two have the same key."""
    return np.asarray(HashedTokens.of(pieces).hashes[:, None] == body)


def _targets(corpus: Corpus, task: TextTask, hashed: HashedTokens) -> Iterator[Target]:
    # One word past the limit tells a target that was cut from one that ends there.
    limit, shared = corpus.config.text.max_words(task) + 1, dict[str, str]()
    for row, posting in enumerate(corpus.splits.train):
        words = corpus.tokenizer.split(posting.answer(task) or "", limit)
        if not words.pieces:
            yield Target()
            continue
        pieces = tuple(map(shared.setdefault, words.pieces, words.pieces))
        is_found = matches(pieces, hashed.hashes[corpus.train.numbers(row)]).any(axis=1)
        missing = tuple(compress(words.keys, np.logical_not(is_found)))
        yield Target(pieces, tuple(words.keys), missing, words.span(-1)[1])
