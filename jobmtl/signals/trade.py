"""Tells a posting of another trade by how little it uses the words that name the board's jobs.

The share of known words can't: every new company brings new words, while most words of another
trade's posting are those of all postings. The trade words are the nouns that a headline or a phrase
tends to take up when its body has them: エンジニア, 開発, iOS.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from jobmtl.guards.wording import wording
from jobmtl.schema import Posting
from jobmtl.text.caching import word_cache
from jobmtl.text.hashing import is_content, is_number
from jobmtl.text.tokenizer import Tokenizer, open_tagger

_MAX_ROWS, _MIN_ROWS, _FOLDS = 10_000, 50, 5
# Added to the count of bodies with a word, so that a rare word weighs little.
_SMOOTHING = 20
# Counts are scaled to a body of this many content words.
_BODY_WORDS = 200
# The share of the board's own new postings that may be flagged.
_FLAGGED_SHARE = 0.03
# Where all postings score alike, the lowest few are no other trade's.
_MAX_SHARE_OF_MEDIAN = 0.4
_LATIN_SHARE = 0.5
_VAGUE_NOUNS = {"代名詞", "非自立", "副詞可能", "形容動詞語幹", "数", "接尾"}


class _Body(NamedTuple):
    counts: Mapping[str, int]
    length: int
    is_latin: bool

    @classmethod
    def of(cls, keys: Iterable[str]) -> Self:
        counts = {k: n for k, n in Counter(keys).items() if _is_counted(k)}
        length, latin = sum(counts.values()), sum(n for k, n in counts.items() if k.isascii())
        return cls(counts, length, latin > _LATIN_SHARE * length)

    def score(self, weights: Mapping[str, float]) -> float:
        return sum(
            weights[key] * math.log1p(count * _BODY_WORDS / self.length)
            for key, count in self.counts.items()
            if key in weights
        )


class _Row(NamedTuple):
    body: _Body
    title: set[str]
    """The nouns of its headline and phrase."""
    author: Hashable
    """Its company, or else the row itself."""


class TradeWords(BaseModel, extra="forbid"):
    weights: dict[str, float]
    min_score: float
    is_latin: bool
    """Whether the board mostly writes in Latin letters. A posting that differs isn't judged."""

    @classmethod
    def fit(
        cls, train: Sequence[Posting], keys_of: Callable[[int], Iterable[str]], tokenizer: Tokenizer
    ) -> Self | None:
        """`keys_of` gives a row's body. None if too few rows have a headline or a phrase."""
        rows = _titled_rows(train, keys_of, tokenizer)
        is_latin = 2 * sum(row.body.is_latin for row in rows) > len(rows)
        rows = [row for row in rows if row.body.is_latin == is_latin]
        if len(rows) < _MIN_ROWS:
            return None
        scores = _scores_as_new(rows)
        limit = min(np.quantile(scores, _FLAGGED_SHARE), _MAX_SHARE_OF_MEDIAN * np.median(scores))
        return cls(weights=_weights(rows), min_score=float(limit), is_latin=is_latin)

    def is_other_trade(self, keys: Iterable[str]) -> bool:
        body = _Body.of(keys)
        return body.is_latin == self.is_latin and body.score(self.weights) < self.min_score


@word_cache
def _is_counted(key: str) -> bool:
    return is_content(key) and not is_number(key)


def _titled_rows(
    train: Sequence[Posting], keys_of: Callable[[int], Iterable[str]], tokenizer: Tokenizer
) -> list[_Row]:
    titled = [row for row, posting in enumerate(train) if posting.headline or posting.phrase]
    titled = np.random.default_rng(0).permutation(titled)[:_MAX_ROWS].tolist()
    can_name_trade = cache(partial(_can_name_trade, tagger=open_tagger()))
    # An employer's own board has no other company to tell its words from.
    by_company = len({train[row].company for row in titled} - {None}) >= _FOLDS
    texts = (f"{train[row].headline or ''}\n{train[row].phrase or ''}" for row in titled)
    titles = [set(filter(can_name_trade, tokenizer.split(text).keys)) for text in texts]
    words, rows = set[str]().union(*titles), []
    for row, title in zip(titled, titles, strict=True):
        body = _Body.of(keys_of(row))
        # Only titles' words can get a weight, and the others would take most of the memory.
        body = body._replace(counts={k: n for k, n in body.counts.items() if k in words})
        rows.append(_Row(body, title, (by_company and train[row].company) or row))
    return rows


def _can_name_trade(key: str, tagger: Any) -> bool:
    if len(key) < 2 or key in wording().stock:
        return False
    return key.isascii() or all(
        node.feature[0] == "名詞" and node.feature[1] not in _VAGUE_NOUNS for node in tagger(key)
    )


def _weights(rows: Sequence[_Row]) -> dict[str, float]:
    """Each word's chance of being in the title if it is in the body, scaled to sum to 1."""
    sizes = Counter(row.author for row in rows)
    in_body, in_both = defaultdict[str, float](float), defaultdict[str, float](float)
    authors = defaultdict[str, set[Hashable]](set)
    for body, title, author in rows:
        # One company's postings repeat each other.
        weight = sizes[author] ** -0.5
        for key in body.counts:
            in_body[key] += weight
            if key in title:
                in_both[key] += weight
                authors[key].add(author)
    rates = {k: n / (in_body[k] + _SMOOTHING) for k, n in in_both.items() if len(authors[k]) > 1}
    total = sum(rates.values())
    return {key: rate / total for key, rate in rates.items()}


def _scores_as_new(rows: Sequence[_Row]) -> list[float]:
    """Cross-validated by company. The validation rows are often too few for a low quantile."""
    authors = Counter(row.author for row in rows).most_common()
    folds = {author: rank % _FOLDS for rank, (author, _) in enumerate(authors)}
    weights = [_weights([r for r in rows if folds[r.author] != fold]) for fold in range(_FOLDS)]
    return [row.body.score(weights[folds[row.author]]) for row in rows]
