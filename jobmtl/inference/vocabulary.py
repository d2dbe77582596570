"""The words that a decoder can write. A "slot" is a word's index in the decoder's distribution."""

import struct
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jobmtl.guards.conjugation import Junction, junction
from jobmtl.guards.form import BRACKETS
from jobmtl.inference.beam import CLOSES, LOOSE, OPENS, PLAIN
from jobmtl.inference.filter import Guards
from jobmtl.inference.request import Request
from jobmtl.text.caching import cached_property, word_cache
from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.hashing import is_content
from jobmtl.text.names import is_word
from jobmtl.text.vocabulary import FIRST_WORD, PAD
from jobmtl.text.words import PAUSE, key_of

_BRACKET_KINDS = {
    bracket: first + number
    for number, pair in enumerate(BRACKETS.items())
    for first, bracket in zip((OPENS, CLOSES), pair, strict=True)
}


class WordTraits(NamedTuple):
    """What `BeamConstraints` needs to know of a word."""

    chars: int
    kind: int
    never_first: bool
    is_content: bool
    forms: int
    follows: int
    """These two are its `Junction`, or zero where grammar doesn't apply."""


# Traits are cached as bytes, so that `join` makes a posting's rows without a Python loop.
_PACKED_TRAITS = struct.Struct(f"{len(WordTraits._fields)}q")


class TargetVocabulary:
    """The words that one decoder can generate without copying."""

    def __init__(
        self, spellings: Sequence[str], detokenizer: Detokenizer, guards: Guards | None
    ) -> None:
        self.detokenizer, self._guards = detokenizer, guards
        keys = list(map(key_of, spellings))
        self.keys = [PAUSE] * FIRST_WORD + keys
        self.slots = {key: slot for slot, key in enumerate(keys, FIRST_WORD)}
        self.spellings = dict(zip(keys, spellings, strict=True))
        self.is_free = np.array([not guards or key in guards.free_words for key in self.keys])
        self._packed_traits = word_cache(lambda key: _PACKED_TRAITS.pack(*self._traits(key)))
        self.traits = self.traits_of(self.keys)

    def traits_of(self, keys: Sequence[str]) -> NDArray[np.int64]:
        """A row for each word, with the fields of `WordTraits`."""
        packed = bytearray().join(map(self._packed_traits, keys))
        return np.frombuffer(packed, np.int64).reshape(-1, len(WordTraits._fields))

    def _traits(self, key: str) -> WordTraits:
        kind, never_first = PLAIN, key == PAUSE
        if self._guards is not None:
            form = self._guards.form
            never_first |= key in form.never_first
            if "loose_end" in form.strict and form.is_loose_end(key):
                kind = LOOSE
            if "bracket" in form.strict:
                kind = _BRACKET_KINDS.get(key, kind)
        joins = Junction(0, 0)
        if self._guards is not None and self._guards.grammar:
            joins = junction(key)
            never_first |= not junction(PAUSE).joins(joins)
            kind = kind if joins.is_complete else LOOSE
        has_space = is_word(key) and self.detokenizer.case != "free"
        return WordTraits(len(key) + has_space, kind, never_first, is_content(key), *joins)


class ExtendedVocabulary:
    """For one posting: the target vocabulary's slots, then one for each source word to copy."""

    def __init__(self, target: TargetVocabulary, request: Request) -> None:
        self._target, self._request = target, request
        self.keys = target.keys + request.source_keys
        self.source_traits = target.traits_of(request.source_keys)
        # The posting's words and the free words. A search's other words would be guesses.
        self.allowed = np.concatenate([target.is_free, np.ones(len(request.source_keys), bool)])
        self.allowed[list(filter(None, map(target.slots.get, request.supported_keys)))] = True

    def slots(self, keys: Iterable[str], missing: int = PAD) -> list[int]:
        generated = self._target.slots
        return [generated.get(key) or self._copy_slots.get(key, missing) for key in keys]

    def can_write(self, keys: Sequence[str], also_allowed: Container[str] = ()) -> bool:
        """Whether beam search could have chosen each of these words."""
        return all(
            slot != PAD and (self.allowed[slot] or key in also_allowed)
            for key, slot in zip(keys, self.slots(keys), strict=True)
        )

    def detokenize(self, keys: Sequence[str]) -> str:
        words = [self._target.spellings.get(key, key) for key in keys]
        return self._target.detokenizer.write(words, self._request.words)

    @cached_property
    def _copy_slots(self) -> dict[str, int]:
        """A repeated source word is copied through the slot of its first position."""
        slots = enumerate(self._request.source_keys, len(self._target.keys))
        return {key: slot for slot, key in reversed(list(slots))}
