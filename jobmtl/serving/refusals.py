"""Saying no: always as JSON that names the field, and never with the posting in it."""

import re

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from jobmtl.errors import BusyError, DataError
from jobmtl.schema import Options

RETRY_AFTER_SECONDS = 1
_LONGEST_FIELD = 100
_FIELD = re.compile(rf"^(?:{'|'.join(Options.__annotations__)})\b|\b(?:body|max_chars)\b")
_NOT_JSON = "The request is no JSON object. Send one in UTF-8, as Content-Type: application/json."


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
        named = _FIELD.search(str(error))
        return refusal(422, str(error), named[0] if named else None)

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
