"""Caches that cost less to use than those of `functools`, for work that takes microseconds."""

import functools
from typing import TYPE_CHECKING, TypeVar

Value = TypeVar("Value")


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
