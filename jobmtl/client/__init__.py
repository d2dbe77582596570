"""The HTTP clients. They import neither torch nor Ray, and only send what `calls` asks them to."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, Generic, Self, TypeVar, Unpack

import httpx

from jobmtl.client.calls import Call, Calls, Reply
from jobmtl.schema import ModelInfo, Options, Prediction

Result = TypeVar("Result")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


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
