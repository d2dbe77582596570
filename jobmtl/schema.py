"""What goes into the model and what comes out, in files, in Python and over HTTP."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from jobmtl.errors import DataError

TextTask = Literal["phrase", "headline"]
Task = Literal["category", "phrase", "headline"]
TEXT_TASKS: tuple[TextTask, ...] = ("phrase", "headline")
TASKS: tuple[Task, ...] = ("category", *TEXT_TASKS)

# Far above real postings, which have a few thousand characters.
MAX_BODY_CHARS = 200_000
MAX_POSTINGS_PER_REQUEST = 256


@dataclass(frozen=True, slots=True)
class Posting:
    """One row of a file, cleaned. `id` is the row's number where the file gives none."""

    id: str | int
    body: str
    headline: str | None = None
    phrase: str | None = None
    categories: tuple[str, ...] = ()
    company: str | None = None

    def answer(self, task: Task) -> str | None:
        """The one right answer to a task. A posting in several categories has none."""
        if task == "category":
            return self.categories[0] if len(self.categories) == 1 else None
        return self.headline if task == "headline" else self.phrase

    def teaches(self, task: Task) -> bool:
        return bool(self.categories if task == "category" else self.answer(task))


def refuse_single_text(bodies: object) -> None:
    """A string is iterable too, and would be predicted one character at a time."""
    if isinstance(bodies, str | bytes):
        raise DataError("predict_many takes a list of bodies. For one body, call predict.")


Flag = Literal["disagreement", "low_confidence", "unfamiliar", "sex_or_age", "rough_wording"]


class CategoryProbability(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str
    probability: float


class Passage(BaseModel):
    """`text` is `body[start:end]`, counted in code points."""

    model_config = ConfigDict(frozen=True)

    start: int
    end: int
    text: str


class Prediction(BaseModel):
    """The outputs for one posting. An output that the model never learnt is None."""

    model_config = ConfigDict(frozen=True)

    category: str | None = None
    phrase: str | None = Field(default=None, description="The short job title.")
    headline: str | None = None
    candidates: list[str] = Field(default=[], description="Headlines, the chosen one first.")
    confidence: float | None = Field(default=None, description="The category's probability.")
    categories: list[CategoryProbability] = Field(
        default=[], description="The five likeliest categories, likeliest first."
    )
    flags: list[Flag] = Field(default=[], description="Reasons for a person to look.")
    passages: list[Passage] = Field(default=[], description="What the network read of the body.")
    model: str | None = Field(default=None, description="The name of the model that answered.")
    error: str | None = Field(default=None, description="Why this row of a batch has no outputs.")

    def answer(self, task: Task) -> str | None:
        return {"category": self.category, "phrase": self.phrase, "headline": self.headline}[task]
