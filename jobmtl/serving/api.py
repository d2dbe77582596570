"""The HTTP routes. They know nothing of Ray."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Annotated, Any, Protocol

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema, with_config

from jobmtl.config.boards import board_limits
from jobmtl.errors import DataError
from jobmtl.inference.predictor import Predictor
from jobmtl.schema import (
    MAX_BODY_CHARS,
    MAX_LINE_CHARS,
    MAX_POSTINGS_PER_REQUEST,
    ModelInfo,
    Options,
    Prediction,
    Predictions,
    Review,
    ReviewOptions,
)
from jobmtl.serving.batching import Outcome, Row
from jobmtl.serving.drafting import ReplicaDrafter
from jobmtl.serving.editor import editor_page
from jobmtl.serving.refusals import (
    DOCS_FILES,
    AuthMiddleware,
    Refusal,
    answer_errors_as_json,
    refusal,
)
from jobmtl.serving.reloader import ModelReloader

_BODY = {"type": "string", "maxLength": MAX_BODY_CHARS, "description": "The posting's text."}
_HEADLINE = {"type": "string", "maxLength": MAX_LINE_CHARS, "description": "The text to review."}
_EXAMPLE: Any = {
    "body": "経理担当を募集します。月次決算と請求書の処理をお任せします。",
    "candidates": 3,
}
_REVIEW_EXAMPLE: Any = {"body": _EXAMPLE["body"], "headline": "未経験歓迎！経理担当を募集"}
_KEYED: dict[str, Any] = {"security": [{"key": []}]}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "The API key is missing or wrong"},
    413: {"model": Refusal, "description": "The request is too large"},
    422: {"model": Refusal, "description": "A field is wrong"},
    503: {"description": "Too busy: try again after `Retry-After` seconds"},
}


class Replica(Protocol):
    models: ModelReloader
    drafter: ReplicaDrafter | None

    async def predict(
        self, postings: list[Row], shared: Mapping[str, Any]
    ) -> tuple[Predictor, list[Outcome]]: ...

    async def review(self, body: str, headline: str, options: Mapping[str, Any]) -> Review: ...

    async def check_health(self) -> None: ...


@with_config(ConfigDict(extra="forbid", json_schema_extra={"examples": [_EXAMPLE]}))
class PostingRequest(Options):
    # The model validates the body, so that a bad one fails only its own row of a batch.
    body: Annotated[SkipValidation[str], WithJsonSchema(_BODY)]


@with_config(ConfigDict(extra="forbid", json_schema_extra={"examples": [{"postings": [_EXAMPLE]}]}))
class BatchRequest(Options):
    """Its options apply to each posting that doesn't give its own."""

    postings: Annotated[list[PostingRequest], Field(max_length=MAX_POSTINGS_PER_REQUEST)]


@with_config(ConfigDict(extra="forbid", json_schema_extra={"examples": [_REVIEW_EXAMPLE]}))
class ReviewRequest(ReviewOptions):
    body: Annotated[SkipValidation[str], WithJsonSchema(_BODY)]
    headline: Annotated[SkipValidation[str], WithJsonSchema(_HEADLINE)]


def create_api(replica: Replica, key: str | None) -> FastAPI:
    api = FastAPIOffline(
        title="jobmtl",
        version=version("jobmtl"),
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None},
    )
    api.add_middleware(AuthMiddleware, key=key)
    answer_errors_as_json(api)

    @api.post("/v1/predict", response_model=Prediction, responses=_REFUSALS, openapi_extra=_KEYED)
    async def predict(posting: PostingRequest) -> Response:
        """A category, a job title and a headline for one posting."""
        _, (outcome,) = await replica.predict([(posting["body"], _options_in(posting))], {})
        if isinstance(outcome, DataError):
            raise outcome
        return _as_json(outcome) if isinstance(outcome, Prediction) else refusal(500, str(outcome))

    @api.post(
        "/v1/predict/batch", response_model=Predictions, responses=_REFUSALS, openapi_extra=_KEYED
    )
    async def predict_batch(batch: BatchRequest) -> Response:
        """One result for each posting, in order. One that can't be read gets only `error`."""
        postings: list[Row] = [(one["body"], _options_in(one)) for one in batch["postings"]]
        predictor, outcomes = await replica.predict(postings, _options_in(batch))
        return _as_json(Predictions(predictions=list(map(predictor.as_prediction, outcomes))))

    @api.post("/v1/review", response_model=Review, responses=_REFUSALS, openapi_extra=_KEYED)
    async def review(request: ReviewRequest) -> Response:
        """What is wrong with anyone's headline, and the passages that support the rest."""
        body, headline = request["body"], request["headline"]
        return _as_json(await replica.review(body, headline, _options_in(request)))

    @api.get("/v1/model", responses={401: _REFUSALS[401]}, openapi_extra=_KEYED)
    async def model() -> ModelInfo:
        """The model that is being served."""
        manifest = replica.models.served.manifest
        return ModelInfo(
            **dict(manifest),
            language=manifest.config.text.language,
            boards=board_limits(),
            llm=replica.drafter.model if replica.drafter and "headline" in manifest.tasks else None,
            refusal=replica.models.refusal,
        )

    @api.get("/healthz", responses={503: {"description": "No model can answer"}})
    async def health() -> dict[str, str]:
        """200 only while a model can answer."""
        await replica.check_health()
        return {"status": "ok", "model": replica.models.served.manifest.name}

    @api.get("/", include_in_schema=False)
    async def page(request: Request) -> Response:
        return editor_page(request.headers.get("Accept-Language", ""))

    # The middleware checks the key. This gives /docs a place to enter it.
    api.openapi()["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return api


def _options_in(request: Mapping[str, Any]) -> dict[str, Any]:
    return {name: request[name] for name in Options.__annotations__ if name in request}


def _as_json(answer: BaseModel) -> Response:
    """Serialized here, since FastAPI would needlessly validate the predictions again."""
    return Response(answer.model_dump_json(), media_type="application/json")
