"""Running a model and its baselines on some postings, to assess what they say."""

from collections.abc import Collection, Sequence

from jobmtl.errors import DataError
from jobmtl.evaluation.assessment import Evaluation, assess
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.past import Past
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Posting

__all__ = ["Evaluation", "can_score", "evaluate"]


def evaluate(
    predictor: Predictor,
    baselines: Baselines,
    postings: Sequence[Posting],
    past: Past | None,
    *,
    trained_on: Collection[Posting] = (),
    max_chars: int | None = None,
) -> Evaluation:
    """Headlines longer than `max_chars` are counted."""
    if not can_score(predictor, postings):
        tasks = predictor.lexicon.tasks
        raise DataError(
            f"No row has a {' or '.join(tasks)} to compare with the model's. "
            f"Name the column, like --column {tasks[-1]}=NAME."
        )
    bodies = [posting.body for posting in postings]
    return assess(
        postings,
        predictor.predict_many(bodies),
        baselines.predict(bodies),
        past,
        model=predictor.name,
        trained_on=trained_on,
        max_chars=max_chars,
    )


def can_score(predictor: Predictor, postings: Sequence[Posting]) -> bool:
    return any(posting.answer(task) for posting in postings for task in predictor.lexicon.tasks)
