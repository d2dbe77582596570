"""The HTTP routes. They know the model only as a function."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, with_config

from jobmtl.artifacts.manifest import Manifest
from jobmtl.errors import DataError
from jobmtl.schema import MAX_POSTINGS_PER_REQUEST, Options, Prediction, Task

Asked = Mapping[str, Any]
PredictMany = Callable[[list[tuple[str, Asked]], Asked], Awaitable[list[Prediction]]]
"""Each body with its own options, and the options of all. Raises `DataError` for the latter."""


@with_config(ConfigDict(extra="forbid"))
class PostingRequest(Options):
    # The model checks it, so that one that isn't text costs only its own row of a batch.
    body: Annotated[SkipValidation[str], Field(description="The posting's text.")]


@with_config(ConfigDict(extra="forbid"))
class BatchRequest(Options):
    """Its options apply to each posting that doesn't give its own."""

    postings: Annotated[list[PostingRequest], Field(max_length=MAX_POSTINGS_PER_REQUEST)]


class BatchResponse(BaseModel):
    predictions: list[Prediction]


class ModelResponse(BaseModel):
    name: str
    created: datetime
    tasks: list[Task]
    labels: list[str]
    scores: dict[str, dict[str, float]]
    trained_on_sample: bool


class ErrorResponse(BaseModel):
    error: str


def create_api(manifest: Manifest, predict_many: PredictMany) -> FastAPI:
    api = FastAPI(title="jobmtl", version=version("jobmtl"), redoc_url=None)
    refusal: dict[int | str, dict[str, Any]] = {422: {"model": ErrorResponse}}

    @api.post("/v1/predict", responses=refusal)
    async def predict(posting: PostingRequest) -> Prediction:
        """A category, a job title and a headline for one posting."""
        (prediction,) = await predict_many([(posting["body"], _options_in(posting))], {})
        if prediction.error:
            raise DataError(prediction.error)
        return prediction

    @api.post("/v1/predict/batch", responses=refusal)
    async def predict_batch(batch: BatchRequest) -> BatchResponse:
        """One result for each posting, in order. One that can't be read gets only `error`."""
        postings = [(posting["body"], _options_in(posting)) for posting in batch["postings"]]
        return BatchResponse(predictions=await predict_many(postings, _options_in(batch)))

    @api.get("/v1/model")
    async def model() -> ModelResponse:
        """The model that is being served."""
        return ModelResponse.model_validate(manifest, from_attributes=True)

    @api.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once a replica has loaded the model."""
        return {"status": "ok", "model": manifest.name}

    @api.exception_handler(DataError)
    async def refuse(request: Request, error: DataError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, status_code=422)

    @api.exception_handler(RequestValidationError)
    async def refuse_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer would echo the posting.
        problem = error.errors()[0]
        place = () if problem["type"] == "json_invalid" else problem["loc"][1:]
        field = ".".join(map(str, place)) or "request"
        return await refuse(request, DataError(f"{field}: {problem['msg']}. See /docs."))

    return api


def _options_in(request: Mapping[str, Any]) -> Asked:
    return {name: request[name] for name in Options.__annotations__ if name in request}
