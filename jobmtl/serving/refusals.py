"""Refusing a request: the key and size checks, and errors as JSON that never quotes a posting."""

import hashlib
import hmac
from dataclasses import dataclass

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jobmtl.errors import BusyError, DataError
from jobmtl.schema import MAX_REQUEST_BYTES

RETRY_AFTER_SECONDS = 1
_LONGEST_FIELD = 100
_NOT_JSON = "The request is no JSON object. Send one in UTF-8, as Content-Type: application/json."

DOCS_FILES = "/docs/files"
# These show nothing of a model or a posting. Any route that is added is closed.
_OPEN = ("/", "/healthz", "/docs", "/openapi.json")
_TOO_LARGE = f"The request has over {MAX_REQUEST_BYTES:,} bytes. Send fewer postings at once"
_NO_KEY = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."


class Refusal(BaseModel):
    error: str = Field(description="The cause and the remedy.")
    field: str | None = Field(default=None, description="Such as `postings.3.max_chars`.")


def refusal(
    status: int, error: str, field: str | None = None, headers: dict[str, str] | None = None
) -> JSONResponse:
    return JSONResponse({"error": error, "field": field}, status, headers)


def answer_errors_as_json(api: FastAPI) -> None:
    @api.exception_handler(DataError)
    async def wrong_value(request: Request, error: DataError) -> JSONResponse:
        return refusal(422, str(error), error.field)

    @api.exception_handler(RequestValidationError)
    async def wrong_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        if problem["type"] == "json_invalid" or len(problem["loc"]) == 1:
            return refusal(422, _NOT_JSON)
        field = ".".join(map(str, problem["loc"][1:]))[:_LONGEST_FIELD]
        field = field.encode(errors="replace").decode()
        return refusal(422, f"{field}: {problem['msg']}. See /docs.", field)

    @api.exception_handler(BusyError)
    async def busy(request: Request, error: BusyError) -> JSONResponse:
        return refusal(503, str(error), headers={"Retry-After": str(RETRY_AFTER_SECONDS)})

    @api.exception_handler(HTTPException)
    async def other(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI's 400 is for bytes that aren't UTF-8, or JSON nested too deep to parse.
        if error.status_code == 400:
            return refusal(422, _NOT_JSON)
        message = f"{error.detail}. See /docs."
        return refusal(error.status_code, message, headers=dict(error.headers or {}))


@dataclass(frozen=True, repr=False)
class AuthMiddleware:
    app: ASGIApp
    key: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            size = headers.get("Content-Length", "")
            if not self._admits(scope, headers):
                answer = refusal(401, _NO_KEY, headers={"WWW-Authenticate": "Bearer"})
            elif size.isdecimal() and int(size) > MAX_REQUEST_BYTES:
                answer = refusal(413, f"{_TOO_LARGE}.")
        await answer(scope, _limited(receive), send)

    def _admits(self, scope: Scope, headers: Headers) -> bool:
        path = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
        if self.key is None or path in _OPEN or path.startswith(f"{DOCS_FILES}/"):
            return True
        scheme, _, offered = headers.get("Authorization", "").partition(" ")
        # As digests, so that the time doesn't tell the key's length either.
        ours, theirs = (hashlib.sha256(k.encode()).digest() for k in (self.key, offered.strip()))
        return hmac.compare_digest(ours, theirs) and scheme.lower() == "bearer"


def _limited(receive: Receive) -> Receive:
    """For a request that comes in chunks, and doesn't say its size."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > MAX_REQUEST_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
