"""A file's rows to the rows that `jobmtl predict` writes: one for each, in order."""

from collections.abc import Iterable, Iterator
from itertools import islice

from jobmtl.data.postings import BadRow
from jobmtl.data.tables import Row
from jobmtl.inference.predictor import WINDOW, Predictor
from jobmtl.schema import Options, Posting, Prediction

Window = list[Posting | BadRow]


def windows(rows: Iterable[Posting | BadRow]) -> Iterator[Window]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, WINDOW)), [])


def predicted_rows(predictor: Predictor, window: Window, options: Options) -> list[Row]:
    results = predictor.stream((row.body for row in window if isinstance(row, Posting)), **options)
    return [
        {"id": row.id}
        | (
            next(results)
            if isinstance(row, Posting)
            else Prediction(model=predictor.name, error=row.reason)
        ).model_dump()
        for row in window
    ]
