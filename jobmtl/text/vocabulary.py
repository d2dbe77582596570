"""Words to ids. An out-of-vocabulary word gets a per-posting id, so that it can be copied."""

from collections import Counter
from collections.abc import Iterable, Sequence

from jobmtl.text.words import key_of

PAD, UNKNOWN, START, END = range(4)
FIRST_WORD = 4


class Vocabulary:
    """Ids below `FIRST_WORD` are special and have no spelling, so no text can produce one."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self.spellings = list(spellings)
        self.keys = [key_of(spelling) for spelling in spellings]
        self.ids = {key: id_ for id_, key in enumerate(self.keys, FIRST_WORD)}

    def __len__(self) -> int:
        return FIRST_WORD + len(self.keys)

    @classmethod
    def build(cls, spellings: Counter[str], size: int, first: Iterable[str] = ()) -> "Vocabulary":
        """The keys in `first`, then the commonest others, each under its commonest spelling."""
        counts: Counter[str] = Counter()
        commonest: dict[str, str] = {}
        for spelling, count in spellings.most_common():
            counts[key_of(spelling)] += count
            commonest.setdefault(key_of(spelling), spelling)
        # Words seen once stay out, so that training sees unknown words, as prediction will.
        repeated = [key for key, count in counts.most_common() if count > 1]
        keys = list(dict.fromkeys([*first, *repeated]))[:size]
        return cls([commonest[key] for key in keys])

    def extended(self, spellings: Iterable[str], size: int) -> "Vocabulary":
        """With new words from `spellings` in the places that are left. Every id stays."""
        words = dict(zip(self.keys, self.spellings, strict=True))
        for spelling in spellings:
            words.setdefault(key_of(spelling), spelling)
        return Vocabulary(list(words.values())[:size])

    def encode(self, keys: Sequence[str], body: Sequence[str]) -> list[int]:
        """An unknown word that is in `body` gets `len(self)` plus its first position there."""
        ids = list(map(self.ids.get, keys))
        if None not in ids:
            return ids  # type: ignore[return-value]
        last = len(self) + len(body) - 1
        in_body = dict(zip(reversed(body), range(last, len(self) - 1, -1), strict=True))
        return [id_ or in_body.get(key, UNKNOWN) for id_, key in zip(ids, keys, strict=True)]
