"""Requests to batches, so that one request can neither hold up the others nor fail them."""

import logging
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Prediction

Asked = tuple[str, Mapping[str, Any]]
"""A body with its options."""

FAILED = "The model failed on this posting. Please report it, with the server's log."

# Tokenizing this many characters takes about as long as all the rest of a posting.
_CHARS_FOR_A_POSTING = 10_000

_log = logging.getLogger("ray.serve")


@dataclass(frozen=True)
class Part:
    """As much of one request as fits in a batch."""

    predictor: Predictor
    rows: dict[int, Asked]
    """Under their places in the request."""
    size: int


def parts_of(postings: Sequence[Asked], predictor: Predictor, batch_size: int) -> Iterator[Part]:
    """Alike lengths go together, which saves padding, and a very long text counts as several."""
    lengths = [_chars(body) + sum(map(_chars, own.get("avoid") or ())) for body, own in postings]
    rows, size = dict[int, Asked](), 0
    for row in sorted(range(len(postings)), key=lengths.__getitem__):
        cost = min(1 + lengths[row] // _CHARS_FOR_A_POSTING, batch_size)
        if size + cost > batch_size:
            yield Part(predictor, rows, size)
            rows, size = {}, 0
        rows[row] = postings[row]
        size += cost
    if rows:
        yield Part(predictor, rows, size)


def predict_parts(parts: Sequence[Part]) -> list[dict[int, Prediction]]:
    """Just after a promotion, the parts of one batch may be for two models."""
    results = []
    for predictor, group in groupby(parts, lambda part: part.predictor):
        own = list(group)
        answers = iter(_answer(predictor, [asked for part in own for asked in part.rows.values()]))
        results += [dict(zip(p.rows, islice(answers, len(p.rows)), strict=True)) for p in own]
    return results


def _answer(predictor: Predictor, postings: list[Asked]) -> list[Prediction]:
    try:
        return list(predictor.answer(postings))
    except Exception as error:
        if len(postings) > 1:
            return [answer for one in postings for answer in _answer(predictor, [one])]
        # Without its message, which may quote the posting.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error(f"A posting raised {type(error).__name__}:\n{frames}")
        return [Prediction(model=predictor.name, error=FAILED)]


def _chars(text: object) -> int:
    return len(text) if isinstance(text, str) else 0
