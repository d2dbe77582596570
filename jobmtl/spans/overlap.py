"""How much two texts share, by pairs of characters, so that neither needs to be parsed."""

from operator import add


def bigrams(text: str) -> set[str]:
    return set(map(add, text, text[1:]))


def dice(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)


def overlap(one: str, other: str) -> float:
    return dice(bigrams(one), bigrams(other))


def share_found(pairs: set[str], within: str) -> float:
    return sum(map(within.__contains__, pairs)) / max(len(pairs), 1)
