"""The HTTP client. It imports neither torch nor Ray."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any, Self, Unpack

import httpx

from jobmtl.errors import DataError, EndpointError
from jobmtl.schema import (
    MAX_POSTINGS_PER_REQUEST,
    Options,
    Prediction,
    checked_options,
    refuse_single_text,
)

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class Client:
    """Predicts through an endpoint, with the same methods and results as `jobmtl.load`."""

    def __init__(self, url: str = "http://127.0.0.1:8000", *, timeout: float = 60.0) -> None:
        self.url = url
        # A proxy named in the environment can't reach this machine, and shouldn't see postings.
        remote = httpx.URL(url).host not in _THIS_MACHINE
        self._http = httpx.Client(base_url=url, timeout=timeout, trust_env=remote)

    def predict(self, body: str, **options: Unpack[Options]) -> Prediction:
        """Raises `DataError` for a wrong option, and for a body that is empty or too long."""
        posting = {"body": body, **checked_options(options)}
        return Prediction.model_validate(self._request("POST", "/v1/predict", posting))

    def predict_many(self, bodies: Iterable[str], **options: Unpack[Options]) -> list[Prediction]:
        """One result for each body, in order. A body that can't be read gets only `error`."""
        refuse_single_text(bodies)
        options = checked_options(options)
        postings, results = ({"body": body} for body in bodies), []
        while part := list(islice(postings, MAX_POSTINGS_PER_REQUEST)):
            batch = {"postings": part, **options}
            results += self._request("POST", "/v1/predict/batch", batch)["predictions"]
        return [Prediction.model_validate(result) for result in results]

    def model(self) -> dict[str, Any]:
        """The served model's name, outputs, labels and scores."""
        return self._request("GET", "/v1/model")

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _request(self, method: str, path: str, payload: object = None) -> dict[str, Any]:
        # Escaped to ASCII, since httpx's own encoding fails on a lone surrogate.
        content = None if payload is None else json.dumps(payload)
        try:
            response = self._http.request(
                method, path, content=content, headers={"Content-Type": "application/json"}
            )
        except httpx.TimeoutException:
            raise EndpointError(
                f"{self.url} didn't answer in time. Try again, or raise the client's timeout."
            ) from None
        except httpx.TransportError as error:
            raise EndpointError(
                f"Can't reach {self.url}: {error}. Check the URL, and that `jobmtl serve` runs."
            ) from None
        is_json = response.headers.get("Content-Type") == "application/json"
        answer: dict[str, Any] = response.json() if is_json else {}
        if response.is_success and is_json:
            return answer
        if response.status_code == httpx.codes.UNPROCESSABLE_ENTITY and "error" in answer:
            raise DataError(answer["error"])
        raise EndpointError(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, not a "
            "prediction. Check the URL, and the server's log."
        )
