"""How often something holds of the model's outputs, and of the references of the same rows."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from jobmtl.schema import Posting, Prediction, Task


class Rate(BaseModel):
    model: float
    reference: float | None
    """None where the file has no references."""

    @classmethod
    def of(cls, model: Iterable[object], reference: Iterable[object]) -> "Rate":
        """Counts what is truthy."""
        return cls(model=_share(model) or 0.0, reference=_share(reference))


class Rates(BaseModel):
    rows: int
    rates: dict[str, Rate]


def compared_rows(
    task: Task, postings: Sequence[Posting], predictions: Sequence[Prediction]
) -> list[int]:
    """Those with a reference, or all if none has one. None if the model lacks the output."""
    if all(prediction.answer(task) is None for prediction in predictions):
        return []
    answered = [row for row, posting in enumerate(postings) if posting.answer(task)]
    return answered or list(range(len(postings)))


def _share(values: Iterable[object]) -> float | None:
    found = list(map(bool, values))
    return sum(found) / len(found) if found else None
