"""What each system says of a posting: its headline, whether it flagged it, and its `quality`."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from jobmtl.data.formats import Row
from jobmtl.data.tables import read_table
from jobmtl.schema import TASKS, Posting, Prediction
from jobmtl.storage import Location, StoragePath
from jobmtl.text.cleaning import clean
from jobmtl.text.words import key_of

REFERENCE = "reference"
"""The name under which the postings' own headlines are rated."""


class Answer(BaseModel):
    headline: str | None
    is_flagged: bool | None = None
    """None if the system has no flags."""
    quality: float | None = None

    @classmethod
    def of(cls, headline: str | None, fields: Mapping[str, Any]) -> "Answer":
        """`fields` are a prediction's, or a file's cells. Either may lack flags and quality."""
        flags = _cell_text(fields.get("flags"))
        return cls(
            headline=clean(headline or "") or None,
            is_flagged=flags not in ("", "[]") if "flags" in fields else None,
            quality=_number(fields.get("quality")),
        )


def answers_in_file(
    location: Location, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> list[Answer]:
    """`predictions` are the file's, from `read_predictions`, which keeps only the outputs."""
    table = read_table(StoragePath.at(location), TASKS)
    columns = set(map(key_of, table.columns))
    by_id = defaultdict[str, deque[Row]](deque)
    for _, row in table.source.rows():
        cells = {key_of(name): row[name] for name in row} if isinstance(row, dict) else {}
        # JSON may leave out the flags of a row that has none.
        by_id[_cell_text(cells.get("id"))].append(dict.fromkeys(columns) | cells)
    queues = (by_id[str(posting.id) if "id" in columns else ""] for posting in postings)
    return [
        Answer.of(prediction.headline, rows.popleft() if rows else {})
        for prediction, rows in zip(predictions, queues, strict=True)
    ]


def _cell_text(cell: Any) -> str:
    # pandas writes gaps as NaN, and the integers around them as floats.
    if isinstance(cell, float) and (cell.is_integer() or math.isnan(cell)):
        return "" if math.isnan(cell) else str(int(cell))
    return "" if cell is None else clean(str(cell))


def _number(cell: Any) -> float | None:
    try:
        number = float(str(cell))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
