"""What each system says of a posting: its headline, whether it flagged it, and its `quality`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from jobmtl.data.postings import as_string, predicted_rows
from jobmtl.schema import Posting, Prediction
from jobmtl.storage import Location
from jobmtl.text.cleaning import clean

REFERENCE = "reference"
"""The name under which the postings' own headlines are rated."""
MODEL_LABELLED = "model_labelled"
"""The name for those of them that a model wrote, which say nothing of the board's editors."""


class Answer(BaseModel):
    headline: str | None
    is_flagged: bool | None = None
    """None if the system has no flags."""
    quality: float | None = None

    @classmethod
    def of(cls, headline: str | None, fields: Mapping[str, Any]) -> "Answer":
        """`fields` are a prediction's, or a file's cells. Either may lack flags and quality."""
        flags = clean(as_string(fields.get("flags")))
        return cls(
            headline=clean(headline or "") or None,
            is_flagged=flags not in ("", "[]") if "flags" in fields else None,
            quality=_number(fields.get("quality")),
        )


def answers_in_file(
    location: Location, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> list[Answer]:
    """`predictions` are the file's, from `read_predictions`, which keeps only the outputs."""
    rows = zip(predictions, predicted_rows(location, postings), strict=True)
    return [Answer.of(prediction.headline, cells or {}) for prediction, cells in rows]


def _number(cell: Any) -> float | None:
    try:
        number = float(str(cell))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
