"""Many texts as arrays of numbers, with one dictionary look-up for each word."""

import numpy as np
from numpy.typing import NDArray

from jobmtl.text.tokenizer import Tokenizer, words_in


class Numbering(dict[str, bytes]):
    """Numbers each spelling as it first appears.

    It maps what stands between two spaces to its words' numbers, packed so that a text's can be
    joined and read as an array with no loop in Python.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._numbers: dict[str, int] = {}

    @property
    def spellings(self) -> list[str]:
        return list(self._numbers)

    def read(self, text: str) -> NDArray[np.int32]:
        """The numbers of `tokenizer.split(text).pieces`."""
        stretches = self._tokenizer.spaced(text).split(" ")
        return np.frombuffer(b"".join(map(self.__getitem__, stretches)), dtype="<i4")

    def __missing__(self, stretch: str) -> bytes:
        numbers = (self._numbers.setdefault(w, len(self._numbers)) for w in words_in(stretch))
        self[stretch] = b"".join(number.to_bytes(4, "little") for number in numbers)
        return self[stretch]
