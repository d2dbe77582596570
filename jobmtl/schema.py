"""What goes into the model and what comes out, in files, in Python and over HTTP."""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal, Self, overload

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from jobmtl.errors import DataError, suggest

TextTask = Literal["phrase", "headline"]
Task = Literal["category", "phrase", "headline"]
Head = Task | Literal["tags"]
"""A part of the network that has a loss: one of the outputs, or Kimura's subtask."""
TEXT_TASKS: tuple[TextTask, ...] = ("phrase", "headline")
TASKS: tuple[Task, ...] = ("category", *TEXT_TASKS)
Label = Task | Literal["hooks"]
"""What a row can teach, and `jobmtl label` can fill in."""
LABELS: tuple[Label, ...] = (*TASKS, "hooks")

# Far above real postings, which have a few thousand characters.
MAX_BODY_CHARS = 200_000
MAX_LINE_CHARS = 500
MAX_POSTINGS_PER_REQUEST = 256
MAX_REQUEST_BYTES = 16 * 2**20


class _Body:
    """The field `Posting.body`, which reads as text even if it is held compressed."""

    def __get__(self, posting: "Posting | None", owner: type) -> str:
        if posting is None:
            raise AttributeError("This tells `dataclass` that the field has no default.")
        held = posting.held_body
        return zlib.decompress(held).decode() if isinstance(held, bytes) else held

    def __set__(self, posting: "Posting", body: str | bytes) -> None:
        vars(posting)["body"] = body


@dataclass(frozen=True)
class Posting:
    """One row of a file, cleaned. `id` is the row's number where the file gives none."""

    id: str | int
    body: str = _Body()  # type: ignore[assignment]
    """A large file's are held compressed. To pass many along, use `Bodies` and not a list."""
    headline: str | None = None
    phrase: str | None = None
    categories: tuple[str, ...] = ()
    company: str | None = None
    date: str | None = None
    """As the file spells it. It is read only to hold out the newest rows."""
    hooks: tuple[str, ...] = ()
    """The spans of the body that a Japanese headline would best quote."""
    model_labelled: tuple[Label, ...] = ()
    """The answers that a large language model gave, and not a person."""

    @property
    def held_body(self) -> str | bytes:
        """The body as it is in memory. As a dictionary's key, it costs no copy."""
        held: str | bytes = vars(self)["body"]
        return held

    def compressed(self) -> Self:
        """An equal posting, whose body takes a quarter to two thirds of the memory."""
        return self.changed(body=zlib.compress(self.body.encode(), level=1))

    def changed(self, **fields: Any) -> Self:
        """Like `dataclasses.replace`, but a compressed body stays compressed."""
        return replace(self, **vars(self) | fields)

    def answer(self, task: Task) -> str | None:
        """The one right answer to a task. A posting in several categories has none."""
        if task == "category":
            return self.categories[0] if len(self.categories) == 1 else None
        return self.headline if task == "headline" else self.phrase

    def teaches(self, task: Task) -> bool:
        return bool(self.categories if task == "category" else self.answer(task))


class Bodies(Sequence[str]):
    """The postings' bodies, each decompressed only when it is read."""

    def __init__(self, postings: Sequence[Posting]) -> None:
        self._postings = postings

    def __len__(self) -> int:
        return len(self._postings)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> "Bodies": ...
    def __getitem__(self, row: int | slice) -> "str | Bodies":
        return Bodies(self._postings[row]) if isinstance(row, slice) else self._postings[row].body


def can_score(postings: Iterable[Posting], tasks: Collection[Task]) -> bool:
    """Whether some posting has the answer to one of the tasks."""
    return any(posting.teaches(task) for posting in postings for task in tasks)


Line = Annotated[str, Field(max_length=MAX_LINE_CHARS)]


class ReviewOptions(TypedDict, total=False):
    """What a caller may ask of a review, and of a prediction too."""

    max_chars: Annotated[int | None, Field(ge=1, description="The longest that a headline may be.")]
    board: Annotated[Line | None, Field(description="A board whose limits and rules apply.")]
    company: Annotated[Line | None, Field(description="Its name, which outputs may then use.")]


class Options(ReviewOptions, total=False):
    """What a caller may ask of a prediction, named alike in Python and over HTTP."""

    candidates: Annotated[
        int | None, Field(ge=1, le=10, description="How many different headlines to return.")
    ]
    avoid: Annotated[
        list[Line] | None, Field(max_length=1000, description="Headlines that are already used.")
    ]
    category: Annotated[Line | None, Field(description="Fixed; the other outputs follow it.")]
    phrase: Annotated[Line | None, Field(description="Fixed; the other outputs follow it.")]
    llm: Annotated[
        bool | None, Field(description="Send the posting to the large language model, for drafts.")
    ]


_OPTIONS = TypeAdapter(Options)


def checked_review_options(options: Mapping[str, object]) -> ReviewOptions:
    return checked_options(options, ReviewOptions.__annotations__)


def checked_options(
    options: Mapping[str, object], known: Collection[str] = Options.__annotations__
) -> Options:
    if unknown := [name for name in options if name not in known]:
        raise DataError(
            f"There is no option {unknown[0]}. {suggest(unknown[0], known)}", unknown[0]
        )
    try:
        return _OPTIONS.validate_python(options)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise DataError(f"{field}: {problem['msg']}.", field) from None


def checked_body(body: object) -> str:
    """Raises `DataError` unless `body` is a string within the length limit."""
    if not isinstance(body, str):
        raise DataError(
            f"The body is {type(body).__name__}, not text. Pass the posting's text.", "body"
        )
    if len(body) > MAX_BODY_CHARS:
        raise DataError(
            f"The body has {len(body):,} characters. Shorten it to at most {MAX_BODY_CHARS:,}.",
            "body",
        )
    return body


def checked_headline(headline: object) -> str:
    if not isinstance(headline, str) or not headline.strip():
        raise DataError("The headline is empty or isn't text. Give the text to review.", "headline")
    if len(headline) > MAX_LINE_CHARS:
        raise DataError(
            f"The headline has {len(headline):,} characters, and at most {MAX_LINE_CHARS} can be "
            "reviewed. Check that it isn't the body.",
            "headline",
        )
    return headline


def refuse_single_text(bodies: object) -> None:
    """A string is iterable too, and would be predicted one character at a time."""
    if isinstance(bodies, str | bytes):
        raise DataError("predict_many takes a list of bodies. For one body, call predict.")


# Results take any string beside these, so that a client can read a newer endpoint's.
ProblemKind = Literal["false", "broken", "board", "sex_or_age"]
Flag = Literal[
    "disagreement",
    "low_confidence",
    "unfamiliar",
    "sex_or_age",
    "rough_wording",
    "needs_editing",
    "llm_failed",
]
Source = Literal["network", "spans", "retrieved", "llm"]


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
    quality: float | None = Field(
        default=None, description="The chance that an editor publishes the headline unchanged."
    )
    source: Source | str | None = Field(default=None, description="The headline's generator.")
    confidence: float | None = Field(default=None, description="The category's probability.")
    categories: list[CategoryProbability] = Field(
        default=[], description="The five likeliest categories, likeliest first."
    )
    labels: list[str] = Field(
        default=[], description="Every category that applies, `category` first."
    )
    flags: list[Flag | str] = Field(default=[], description="Reasons for a person to look.")
    passages: list[Passage] = Field(default=[], description="What the network read of the body.")
    support: list[Passage] = Field(
        default=[], description="The passages that the headline's and the phrase's claims rest on."
    )
    model: str | None = Field(default=None, description="The name of the model that answered.")
    llm_error: str | None = Field(
        default=None, description="Why the headline is a local one, with the flag `llm_failed`."
    )
    error: str | None = Field(default=None, description="Why this row of a batch has no outputs.")

    def answer(self, task: Task) -> str | None:
        return {"category": self.category, "phrase": self.phrase, "headline": self.headline}[task]


class Predictions(BaseModel):
    predictions: list[Prediction]


class Problem(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: ProblemKind | str
    text: str = Field(description="The words of the headline that are at fault.")
    message: str


class Review(BaseModel):
    """What the filter finds in one headline, whoever wrote it."""

    model_config = ConfigDict(frozen=True)

    problems: list[Problem] = Field(default=[], description="Empty if all is well.")
    support: list[Passage] = Field(default=[], description="What its true claims rest on.")


class ModelInfo(BaseModel):
    """The model that an endpoint serves."""

    name: str
    created: datetime
    language: str
    tasks: list[Task | str]
    labels: list[str]
    scores: dict[str, dict[str, float]]
    counts: dict[str, dict[str, int]] = Field(
        default={}, description="The rows that each score covers. Empty for a model of format 1."
    )
    trained_on_sample: bool
    boards: dict[str, int | None] = Field(description="Each board's longest headline.")
    max_body_chars: int = MAX_BODY_CHARS
    llm: str | None = Field(
        default=None, description="The large language model that the option `llm` asks, if any."
    )
    refusal: str | None = Field(description="Why the store's current model isn't this one.")
