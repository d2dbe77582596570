"""The HTTP clients, sync and async, over one core that does no I/O. They import no torch or Ray."""

import asyncio
import json
import random
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar, Unpack

import httpx
from pydantic import BaseModel, ValidationError

from jobmtl.config.access import api_key, is_loopback
from jobmtl.errors import AccessError, BusyError, DataError, EndpointError
from jobmtl.schema import (
    MAX_POSTINGS_PER_REQUEST,
    MAX_REQUEST_BYTES,
    ModelInfo,
    Options,
    Prediction,
    Predictions,
    Review,
    ReviewOptions,
    checked_body,
    checked_headline,
    checked_options,
    checked_review_options,
    refuse_single_text,
)

Result = TypeVar("Result")
Answer = TypeVar("Answer", bound=BaseModel)
Reply = httpx.Response | httpx.RequestError | None
Call = Generator[tuple[float, httpx.Request], Reply, Result]
"""Yields the seconds to wait and the request to send next, and receives the reply."""

_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.25, 5.0, 60
# An address that has never answered is likelier wrong than restarting.
_RETRIES_IF_NEVER_REACHED = 2
# Half of a request is left for the options, which can never fill it.
_POSTINGS_BYTES = MAX_REQUEST_BYTES // 2
# A request's postings share one timeout for their drafts, and by default eight are asked at once.
_POSTINGS_FOR_LLM = 8

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class Calls:
    """What the clients send, when they retry, and what the answers mean. It does no I/O."""

    def __init__(self, url: str, key: str | None, timeout: float, retries: int) -> None:
        self._url = _parsed(url)
        self._shown = self._url.copy_with(userinfo=b"")
        self._headers = {"Content-Type": "application/json"}
        if key := api_key(key):
            self._headers["Authorization"] = f"Bearer {key}"
        self._timeout = httpx.Timeout(timeout).as_dict()
        self._retries = retries
        self._has_answered = False
        self.is_local = is_loopback(self._url.host)

    def predict(self, body: str, options: Options) -> Call[Prediction]:
        posting = {"body": checked_body(body), **checked_options(options)}
        return self._call("/v1/predict", posting, Prediction)

    def predict_many(self, bodies: Iterable[str], options: Options) -> Call[list[Prediction]]:
        refuse_single_text(bodies)
        options, results = checked_options(options), list[Prediction]()
        most = _POSTINGS_FOR_LLM if options.get("llm") else MAX_POSTINGS_PER_REQUEST
        for part in _parts(bodies, most):
            # An empty body keeps the place of one that can't be sent.
            postings = [{"body": body if isinstance(body, str) else ""} for body in part]
            batch = {"postings": postings, **options}
            answer = yield from self._call("/v1/predict/batch", batch, Predictions)
            results += (
                result if isinstance(body, str) else result.model_copy(update={"error": str(body)})
                for body, result in zip(part, answer.predictions, strict=True)
            )
        return results

    def review(self, body: str, headline: str, options: ReviewOptions) -> Call[Review]:
        texts = {"body": checked_body(body), "headline": checked_headline(headline)}
        return self._call("/v1/review", {**texts, **checked_review_options(options)}, Review)

    def model(self) -> Call[ModelInfo]:
        return self._call("/v1/model", None, ModelInfo)

    def _call(self, path: str, payload: Any, kind: type[Answer]) -> Call[Answer]:
        request = httpx.Request(
            "GET" if payload is None else "POST",
            self._url.copy_with(path=self._url.path.rstrip("/") + path),
            # Escaped to ASCII, since httpx's own encoding fails on a lone surrogate.
            content=None if payload is None else json.dumps(payload),
            headers=self._headers,
            extensions={"timeout": self._timeout},
        )
        reply = yield 0, request
        for attempt in range(self._retries):
            if not self._is_worth_retrying(reply, attempt):
                break
            reply = yield _pause(reply, attempt), request
        if isinstance(reply, httpx.Response) and reply.is_success:
            self._has_answered = True
            with suppress(ValidationError):
                return kind.model_validate_json(reply.content)
        raise self._error(reply)

    def _is_worth_retrying(self, reply: Reply, attempt: int) -> bool:
        """No call changes anything, so asking twice is safe. With `llm`, it may cost tokens."""
        if not isinstance(reply, httpx.Response):
            if isinstance(reply, httpx.ConnectError):
                return self._has_answered or attempt < _RETRIES_IF_NEVER_REACHED
            return isinstance(reply, httpx.NetworkError | httpx.RemoteProtocolError)
        # Serve itself answers 500 when a replica dies, and 404 as the application starts or stops.
        is_from_serve = reply.status_code == 500 or (
            reply.status_code == 404 and "/-/routes" in reply.text
        )
        return reply.status_code in (502, 503, 504) or (is_from_serve and _message(reply) is None)

    def _error(self, reply: Reply) -> Exception:
        url = self._shown
        if isinstance(reply, httpx.TimeoutException):
            return EndpointError(f"{url} didn't answer in time. Try again, or raise the timeout.")
        if not isinstance(reply, httpx.Response):
            return EndpointError(
                f"Can't reach {url}: {str(reply).rstrip('.') or 'the connection was lost'}. "
                "Check the URL, and that `jobmtl serve` runs."
            )
        if reply.status_code in (413, 422) and (message := _message(reply)):
            return DataError(message, reply.json().get("field"))
        if reply.status_code == 401:
            return AccessError(f"{url} wants its API key. Set JOBMTL_API_KEY, or pass api_key.")
        if reply.status_code == 503:
            return BusyError(f"{url} is still too busy. Send less at once, or raise max_replicas.")
        return EndpointError(
            f"{url} answered {reply.status_code} {reply.reason_phrase}, not a prediction. "
            "Check the URL, and the server's log."
        )


def _parsed(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise EndpointError("The endpoint's URL can't be read. Write it like http://127.0.0.1:8000.")


def _parts(bodies: Iterable[str], most: int) -> Iterator[list[str | DataError]]:
    """As many bodies as one request takes, with its reason in place of one that can't be sent."""
    part, size = list[str | DataError](), 0
    for body in bodies:
        try:
            sent, length = checked_body(body), len(json.dumps(body))
        except DataError as error:
            sent, length = error, 0  # type: ignore[assignment]
        if len(part) == most or size + length > _POSTINGS_BYTES:
            yield part
            part, size = [], 0
        part.append(sent)
        size += length
    if part:
        yield part


def _pause(reply: Reply, attempt: int) -> float:
    """Never less than the server asks, and spread out, so that clients don't return together."""
    asked = reply.headers.get("Retry-After", "") if isinstance(reply, httpx.Response) else ""
    least = min(int(asked), _LONGEST_RETRY_AFTER) if asked.isdecimal() else 0
    backed_off = min(_FIRST_PAUSE * 2.0 ** min(attempt, 10), _LONGEST_PAUSE)
    return max(least, backed_off) * random.uniform(1, 1.5)


def _message(response: httpx.Response) -> str | None:
    """The application's own errors are JSON. Serve's and a proxy's are not."""
    with suppress(ValueError, KeyError, TypeError):
        return str(response.json()["error"])
    return None


class _Connected(Generic[Http]):
    _http: Http
    _kind: type[Http]

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 8,
    ) -> None:
        """`api_key` is `JOBMTL_API_KEY` by default. `timeout` is in seconds, for each attempt."""
        self.url = url
        self._calls = Calls(url, api_key, timeout, retries)
        # A proxy named in the environment can't reach this machine, and shouldn't see postings.
        self._http = self._kind(trust_env=not self._calls.is_local)


class Client(_Connected[httpx.Client]):
    """Predicts through an endpoint, with the same methods and results as `jobmtl.load`."""

    _kind = httpx.Client

    def predict(self, body: str, **options: Unpack[Options]) -> Prediction:
        """Raises `DataError` for a wrong option, and for a body that is empty or too long."""
        return self._make(self._calls.predict(body, options))

    def predict_many(self, bodies: Iterable[str], **options: Unpack[Options]) -> list[Prediction]:
        """One result for each body, in order. A body that can't be read gets only `error`."""
        return self._make(self._calls.predict_many(bodies, options))

    def review(self, body: str, headline: str, **options: Unpack[ReviewOptions]) -> Review:
        """What is wrong with anyone's headline, and the passages that support the rest."""
        return self._make(self._calls.review(body, headline, options))

    def model(self) -> ModelInfo:
        """The served model's name, outputs, labels and scores."""
        return self._make(self._calls.model())

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()

    def _make(self, call: Call[Result]) -> Result:
        reply: Reply = None
        while True:
            try:
                pause, request = call.send(reply)
                time.sleep(pause)
                reply = self._http.send(request)
            except httpx.RequestError as error:
                reply = error
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]


class AsyncClient(_Connected[httpx.AsyncClient]):
    """`Client`, for asyncio."""

    _kind = httpx.AsyncClient

    async def predict(self, body: str, **options: Unpack[Options]) -> Prediction:
        return await self._make(self._calls.predict(body, options))

    async def predict_many(
        self, bodies: Iterable[str], **options: Unpack[Options]
    ) -> list[Prediction]:
        return await self._make(self._calls.predict_many(bodies, options))

    async def review(self, body: str, headline: str, **options: Unpack[ReviewOptions]) -> Review:
        return await self._make(self._calls.review(body, headline, options))

    async def model(self) -> ModelInfo:
        return await self._make(self._calls.model())

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: Any) -> None:
        await self.close()

    async def _make(self, call: Call[Result]) -> Result:
        reply: Reply = None
        while True:
            try:
                pause, request = call.send(reply)
                await asyncio.sleep(pause)
                reply = await self._http.send(request)
            except httpx.RequestError as error:
                reply = error
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
