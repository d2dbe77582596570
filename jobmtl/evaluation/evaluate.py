"""Running a model and its baselines on some postings, to assess what they say."""

from collections.abc import Collection, Sequence
from typing import Unpack

from jobmtl.errors import DataError
from jobmtl.evaluation.assessment import Evaluation, assess
from jobmtl.evaluation.background import Background
from jobmtl.evaluation.baselines import Baselines
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Options, Posting


def evaluate(
    predictor: Predictor,
    baselines: Baselines,
    postings: Sequence[Posting],
    background: Background,
    *,
    trained_on: Collection[Posting] = (),
    **options: Unpack[Options],
) -> Evaluation:
    if not can_score(predictor, postings):
        tasks = predictor.lexicon.tasks
        raise DataError(
            f"No row has a {' or '.join(tasks)} to compare with the model's. "
            f"Name the column, like --column {tasks[-1]}=NAME."
        )
    bodies = [posting.body for posting in postings]
    return assess(
        postings,
        predictor.predict_many(bodies, **options),
        baselines.predict(bodies),
        background,
        model=predictor.name,
        trained_on=trained_on,
        max_chars=predictor.brief(options).max_chars["headline"],
    )


def can_score(predictor: Predictor, postings: Sequence[Posting]) -> bool:
    return any(posting.teaches(task) for posting in postings for task in predictor.lexicon.tasks)
