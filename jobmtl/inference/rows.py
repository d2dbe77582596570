"""A file's rows to the rows that `jobmtl predict` writes: one for each, in order."""

from jobmtl.data.formats import Row
from jobmtl.data.output import Layout
from jobmtl.data.postings import BadRow, Entry
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Options, Posting, Prediction


def predicted_rows(
    predictor: Predictor, window: list[Entry], options: Options, layout: Layout
) -> list[tuple[int, Row]]:
    """Each with its number in the file."""
    bodies = (entry.read.body for entry in window if isinstance(entry.read, Posting))
    results = predictor.stream(bodies, **options)

    def prediction(read: Posting | BadRow) -> Prediction:
        if isinstance(read, BadRow):
            return Prediction(model=predictor.name, error=read.reason)
        return next(results)

    return [(entry.number, layout.row(entry, prediction(entry.read))) for entry in window]
