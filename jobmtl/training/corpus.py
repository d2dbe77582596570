"""The training rows as words, with each body an array of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jobmtl.config.tree import TextConfig
from jobmtl.schema import TEXT_TASKS, Posting, TextTask
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Language, TokenizedTexts, Tokenizer, detect_language
from jobmtl.text.words import Words, key_of


@dataclass(frozen=True)
class Tokenized:
    language: Language
    bodies: list[NDArray[np.int32]]
    """Whole, as numbers into the next three."""
    spellings: list[str]
    keys: NDArray[np.object_]
    shaped: HashedTokens
    targets: dict[TextTask, list[Words]]

    @classmethod
    def of(cls, postings: Sequence[Posting], config: TextConfig) -> "Tokenized":
        language = config.language
        if language == "auto":
            language = detect_language([posting.body for posting in postings])
        tokenizer = Tokenizer(language, config.dictionary)
        numbering = TokenizedTexts([posting.body for posting in postings], tokenizer)
        bodies = [numbering.numbers(row) for row in range(len(postings))]
        targets = {
            # One word past the limit tells a target that was cut from one that ends there.
            task: [
                tokenizer.split(p.answer(task) or "", config.max_words(task) + 1) for p in postings
            ]
            for task in TEXT_TASKS
            if any(posting.teaches(task) for posting in postings)
        }
        spellings = numbering.spellings
        keys = np.array(list(map(key_of, spellings)), dtype=object)
        return cls(language, bodies, spellings, keys, HashedTokens.of(spellings), targets)

    def matches(self, row: int, pieces: Sequence[str]) -> NDArray[np.bool_]:
        """For each piece and each word of a body, whether they are one word."""
        same: NDArray[np.bool_] = (
            HashedTokens.of(pieces).hashes[:, None] == self.shaped.hashes[self.bodies[row]]
        )
        return same

    def lacked(self, row: int, words: Words) -> set[str]:
        """The keys that a body doesn't have."""
        found = self.matches(row, words.pieces).sum(axis=1).tolist()
        return {key for key, is_found in zip(words.keys, found, strict=True) if not is_found}

    def write(self, path: Path) -> None:
        """For fastText, which learns from whole bodies and not only from what the model reads."""
        with path.open("w", encoding="utf-8") as text:
            text.writelines(" ".join(self.keys[body].tolist()) + "\n" for body in self.bodies)
            for rows in self.targets.values():
                text.writelines(" ".join(words.keys) + "\n" for words in rows if words.keys)
