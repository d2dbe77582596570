"""Caches that cost less to use than those of `functools`, for work that takes microseconds."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

Value = TypeVar("Value")

# The second limit is for text without spaces, whose "words" are whole passages.
_MAX_WORDS, _MAX_CHARS = 2**17, 2**21


class cached_property(functools.cached_property[Value]):
    """Without 3.11's lock, which all instances share, and which takes longer than most values do.

    Two threads may both compute a value, so computing it must have no other effect.
    """

    # Type checkers keep the base class's overloads.
    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value


def word_cache(function: Callable[[str], Value]) -> Callable[[str], Value]:
    """For a function that is mapped over whole bodies. A hit is only a dictionary look-up."""
    return _WordCache(function).__getitem__


class _WordCache(dict[str, Value]):
    """Starts again when it is full, which is quicker than keeping track of each word's last use."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function, self._chars = function, 0

    def __missing__(self, word: str) -> Value:
        if len(self) >= _MAX_WORDS or self._chars >= _MAX_CHARS:
            self.clear()
            self._chars = 0
        self._chars += len(word)
        value = self[word] = self._function(word)
        return value
