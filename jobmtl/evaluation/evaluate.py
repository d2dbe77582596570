"""A model's scores on some postings, beside the baselines'."""

from collections.abc import Sequence

from pydantic import BaseModel

from jobmtl.errors import DataError
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.metrics import Scores, score
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import Posting


class Evaluation(BaseModel):
    model: str | None
    rows: int
    scores: Scores
    baselines: dict[str, Scores]


def evaluate(predictor: Predictor, baselines: Baselines, postings: Sequence[Posting]) -> Evaluation:
    if not can_score(predictor, postings):
        tasks = predictor.lexicon.tasks
        raise DataError(
            f"No row has a {' or '.join(tasks)} to compare with the model's. "
            f"Name the column, like --column {tasks[-1]}=NAME."
        )
    bodies = [posting.body for posting in postings]
    others = {name: score(postings, rows) for name, rows in baselines.predict(bodies).items()}
    return Evaluation(
        model=predictor.name,
        rows=len(postings),
        scores=score(postings, predictor.predict_many(bodies)),
        baselines={name: scores for name, scores in others.items() if scores},
    )


def can_score(predictor: Predictor, postings: Sequence[Posting]) -> bool:
    return any(posting.answer(task) for posting in postings for task in predictor.lexicon.tasks)
