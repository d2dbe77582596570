"""The words that one decoder can generate, with what a search must know of each."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from jobmtl.config import Config
from jobmtl.guards.form import BRACKETS
from jobmtl.inference.beam import CLOSES, LOOSE, OPENS, PLAIN
from jobmtl.model.lexicon import OutputWords
from jobmtl.schema import TextTask
from jobmtl.text.hashing import is_content
from jobmtl.text.vocabulary import FIRST_WORD
from jobmtl.text.words import PAUSE

_BRACKET_KINDS = {
    bracket: first + number
    for number, pair in enumerate(BRACKETS.items())
    for first, bracket in zip((OPENS, CLOSES), pair, strict=True)
}


class Stock:
    """Its slots come before those of a posting's own words."""

    def __init__(
        self,
        task: TextTask,
        output: OutputWords,
        spellings: Sequence[str],
        keys: Sequence[str],
        config: Config,
    ) -> None:
        guarded = config.decode.guards
        self.task = task
        self.max_words = config.text.max_words(task)
        self.style = output.style
        self.form = output.form if guarded else None
        self.spellings = [PAUSE] * FIRST_WORD + list(spellings)
        self.keys = [PAUSE] * FIRST_WORD + list(keys)
        self.slots = {key: slot for slot, key in enumerate(keys, FIRST_WORD)}
        # A posting that seeks clerks backs Clerk. Short words would be others': ios, iOS, IO.
        self.plurals = {f"{key}s": at for key, at in self.slots.items() if len(key) > 3}
        self.bias = np.array(
            [0 if key in output.free or not guarded else -np.inf for key in self.keys], np.float32
        )
        self._code = lru_cache(maxsize=2**16)(self._encode)
        self.codes = self.codes_of(self.keys)

    def codes_of(self, keys: Sequence[str]) -> NDArray[np.int64]:
        return np.fromiter(map(self._code, keys), np.int64, len(keys))

    def _encode(self, key: str) -> int:
        """A word's width, kind, whether it can't come first and whether it names anything."""
        kind, not_first = PLAIN, key == PAUSE
        if self.form is not None:
            not_first |= key in self.form.never_first
            if "loose_end" in self.form.strict and self.form.is_loose_end(key):
                kind = LOOSE
            if "bracket" in self.form.strict:
                kind = _BRACKET_KINDS.get(key, kind)
        width = len(key) + (key.isalnum() and self.style.case != "free")
        return width << 24 | kind << 16 | not_first << 8 | is_content(key)
