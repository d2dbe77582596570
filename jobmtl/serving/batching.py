"""Requests to batches, so that one request can neither hold up the others nor fail them."""

import logging
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from jobmtl.errors import DataError, ModelError
from jobmtl.inference.drafts import PendingDraft
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Prediction

Row = tuple[str, Mapping[str, Any]]
"""A body with its options."""

Outcome = Prediction | DataError | ModelError
LocalOutcome = Outcome | PendingDraft
_CRASHED = "The model failed on this posting. Please report it, with the server's log."

# Tokenizing this many characters takes about as long as all the rest of a posting.
_CHARS_FOR_A_POSTING = 10_000

_log = logging.getLogger("ray.serve")


@dataclass(frozen=True)
class Part:
    """As much of one request as fits in a batch."""

    predictor: Predictor
    rows: dict[int, Row]
    """Under their positions in the request."""
    size: int


def parts_of(postings: Sequence[Row], predictor: Predictor, batch_size: int) -> Iterator[Part]:
    """Similar lengths go together, to save padding. A very long text counts as several rows."""
    lengths = [
        _chars(body) + sum(map(_chars, options.get("avoid") or ())) for body, options in postings
    ]
    rows, size = dict[int, Row](), 0
    for row in sorted(range(len(postings)), key=lengths.__getitem__):
        cost = min(1 + lengths[row] // _CHARS_FOR_A_POSTING, batch_size)
        if size + cost > batch_size:
            yield Part(predictor, rows, size)
            rows, size = {}, 0
        rows[row] = postings[row]
        size += cost
    if rows:
        yield Part(predictor, rows, size)


def predict_parts(parts: Sequence[Part]) -> list[dict[int, LocalOutcome]]:
    """Just after a promotion, the parts of one batch may be for two models."""
    results = []
    for predictor, group in groupby(parts, lambda part: part.predictor):
        same = list(group)
        outcomes = iter(_predict(predictor, [row for part in same for row in part.rows.values()]))
        results += [dict(zip(p.rows, islice(outcomes, len(p.rows)), strict=True)) for p in same]
    return results


def _predict(predictor: Predictor, postings: list[Row]) -> list[LocalOutcome]:
    """If the batch crashes, its postings are tried one by one, so that only the cause fails."""
    try:
        return list(predictor.predict_locally(postings))
    except Exception as error:
        if len(postings) > 1:
            return [outcome for one in postings for outcome in _predict(predictor, [one])]
        # Without its message, which may quote the posting.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error(f"A posting raised {type(error).__name__}:\n{frames}")
        return [ModelError(_CRASHED)]


def _chars(text: object) -> int:
    return len(text) if isinstance(text, str) else 0
