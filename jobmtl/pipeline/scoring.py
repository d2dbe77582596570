"""Running a model and its baselines on some postings, to assess what they say."""

from collections.abc import Collection, Sequence
from typing import Unpack

from jobmtl.errors import DataError
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.evaluate import Evaluation, assess
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Options, Posting, Prediction


def evaluate(
    predictor: Predictor,
    baselines: Baselines,
    postings: Sequence[Posting],
    background: TrainingSetStats,
    *,
    trained_on: Collection[Posting] = (),
    predictions: Sequence[Prediction] | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """`predictions` are the predictor's, if the caller has them already."""
    tasks = predictor.lexicon.tasks
    if not any(posting.teaches(task) for posting in postings for task in tasks):
        raise DataError(
            f"No row has a {' or '.join(tasks)} to compare with the model's. "
            f"Name the column, like --column {tasks[-1]}=NAME."
        )
    bodies = [posting.body for posting in postings]
    return assess(
        postings,
        predictions or predictor.predict_many(bodies, **options),
        baselines.predict(bodies),
        background,
        model=predictor.name,
        trained_on=trained_on,
        max_chars=predictor.brief(options).max_chars["headline"],
    )
