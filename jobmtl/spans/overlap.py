"""How much two texts share, by pairs of characters, so that neither needs to be parsed."""


def bigrams(text: str) -> set[str]:
    return {text[start : start + 2] for start in range(len(text) - 1)}


def dice(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)


def overlap(one: str, other: str) -> float:
    return dice(bigrams(one), bigrams(other))


def share_found(text: str, within: str) -> float:
    pairs = bigrams(text)
    return sum(pair in within for pair in pairs) / max(len(pairs), 1)
