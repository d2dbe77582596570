"""The share of the model's outputs that have some property, beside the references' share."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from jobmtl.schema import Posting, Prediction, Task


class Rate(BaseModel):
    model: float
    reference: float | None
    """None where the file has no references."""

    @classmethod
    def of(cls, model: Iterable[object], reference: Iterable[object]) -> "Rate":
        """The share of truthy items on each side."""
        return cls(model=_share(model) or 0.0, reference=_share(reference))


class Rates(BaseModel):
    rows: int
    rates: dict[str, Rate]


def compared_rows(
    task: Task, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> list[int]:
    """The rows with a reference, or all if none has one. Empty if the model lacks the task."""
    if all(prediction.answer(task) is None for prediction in predictions):
        return []
    answered = [row for row, posting in enumerate(postings) if posting.answer(task)]
    return answered or list(range(len(postings)))


def _share(values: Iterable[object]) -> float | None:
    truthy = list(map(bool, values))
    return sum(truthy) / len(truthy) if truthy else None
